-- Records are imported one at a time and in any order, so products, users and orders name each other without
-- foreign keys. The rows that make up one record do have them.

create table products (
  product_id text primary key,
  name text not null
);

create table variants (
  product_id text not null references products on delete cascade,
  item_id text not null,
  options jsonb not null,
  available boolean not null,
  price numeric not null,
  primary key (product_id, item_id)
);

create table users (
  user_id text primary key,
  first_name text not null,
  last_name text not null,
  email text not null,
  address1 text not null,
  address2 text not null,
  city text not null,
  state text not null,
  country text not null,
  zip text not null
);

create table payment_methods (
  user_id text not null references users on delete cascade,
  payment_method_id text not null,
  source text not null check (source in ('credit_card', 'gift_card', 'paypal')),
  brand text,
  last_four text,
  balance numeric,
  primary key (user_id, payment_method_id),
  check (source <> 'gift_card' or balance is not null)
);

create table user_orders (
  user_id text not null references users on delete cascade,
  position integer not null,
  order_id text not null,
  primary key (user_id, position)
);

create table orders (
  order_id text primary key,
  user_id text not null,
  status text not null,
  cancel_reason text,
  address1 text not null,
  address2 text not null,
  city text not null,
  state text not null,
  country text not null,
  zip text not null
);

-- Name, price and options are those at the time of sale. Positions count from 1, without gaps.
create table order_items (
  order_id text not null references orders on delete cascade,
  position integer not null,
  product_id text not null,
  item_id text not null,
  name text not null,
  price numeric not null,
  options jsonb not null,
  primary key (order_id, position)
);

create table fulfillments (
  order_id text not null references orders on delete cascade,
  position integer not null,
  tracking_ids text[] not null,
  item_ids text[] not null,
  primary key (order_id, position)
);

create table payments (
  order_id text not null references orders on delete cascade,
  position integer not null,
  transaction_type text not null check (transaction_type in ('payment', 'refund')),
  amount numeric not null,
  payment_method_id text not null,
  primary key (order_id, position)
);

create table exchanges (
  order_id text primary key references orders on delete cascade,
  item_ids text[],
  new_item_ids text[],
  payment_method_id text,
  price_difference numeric
);

create table returns (
  order_id text primary key references orders on delete cascade,
  item_ids text[],
  payment_method_id text
);

insert into products values ('mug', 'Mug');

insert into variants values
  ('mug', 'mug-small', '{"size": "small"}', true, 8.10),
  ('mug', 'mug-medium', '{"size": "medium"}', true, 10.20),
  ('mug', 'mug-large', '{"size": "large"}', true, 14.30),
  ('mug', 'mug-giant', '{"size": "giant"}', false, 20.00);

insert into users values
  ('customer-1', 'Sample', 'Customer', 'customer@example.com', '1 Main Street', '', 'Springfield', 'IL', 'USA', '62701');

insert into payment_methods values
  ('customer-1', 'credit_card_1', 'credit_card', 'visa', '4242', null),
  ('customer-1', 'gift_card_1', 'gift_card', null, null, 25.00);

insert into user_orders values ('customer-1', 1, '#1'), ('customer-1', 2, '#2');

insert into orders values
  ('#1', 'customer-1', 'pending', null, '1 Main Street', '', 'Springfield', 'IL', 'USA', '62701'),
  ('#2', 'customer-1', 'delivered', null, '1 Main Street', '', 'Springfield', 'IL', 'USA', '62701');

insert into order_items values
  ('#1', 1, 'mug', 'mug-small', 'Mug', 8.10, '{"size": "small"}'),
  ('#1', 2, 'mug', 'mug-medium', 'Mug', 10.20, '{"size": "medium"}'),
  ('#2', 1, 'mug', 'mug-small', 'Mug', 8.10, '{"size": "small"}'),
  ('#2', 2, 'mug', 'mug-small', 'Mug', 8.10, '{"size": "small"}');

insert into fulfillments values ('#2', 1, '{tracking-1}', '{mug-small,mug-small}');

insert into payments values ('#1', 1, 'payment', 18.30, 'credit_card_1'), ('#2', 1, 'payment', 16.20, 'credit_card_1');
