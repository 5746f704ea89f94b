-- 5,000 customers with ten pending orders each, for the tables of examples/retail.
insert into users
select 'user-' || n, 'First', 'Last ' || n, n || '@example.com', n || ' Main Street', '', 'Springfield', 'IL', 'USA', '62701'
from generate_series(0, 4999) n;
insert into payment_methods select 'user-' || n, 'gift', 'gift_card', null, null, 25 from generate_series(0, 4999) n;
insert into user_orders select 'user-' || n % 5000, n / 5000 + 1, 'order-' || n from generate_series(0, 49999) n;
insert into orders
select order_id, user_id, 'pending', null, address1, address2, city, state, country, zip
from user_orders join users using (user_id) where user_id like 'user-%';
insert into order_items
select 'order-' || n, position, 'mug', 'mug-small', 'Mug', 8.10, '{"size": "small"}'
from generate_series(0, 49999) n, generate_series(1, 2) position;
insert into payments select 'order-' || n, 1, 'payment', 16.20, 'gift' from generate_series(0, 49999) n;

-- What three of the shop's actions do, by hand. Each answers null to refuse.
create function get_order_details(p_order_id text) returns jsonb language plpgsql stable as $$
begin
  return (
    select jsonb_strip_nulls(jsonb_build_object(
      'order_id', order_id, 'user_id', user_id, 'status', status, 'cancel_reason', cancel_reason,
      'address', jsonb_build_object(
        'address1', address1, 'address2', address2, 'city', city, 'state', state, 'country', country, 'zip', zip),
      'items', array(
        select to_jsonb(i) - 'order_id' - 'position' from order_items i where order_id = o.order_id order by position),
      'fulfillments', array(
        select jsonb_build_object('tracking_id', tracking_ids, 'item_ids', f.item_ids)
        from fulfillments f where order_id = o.order_id order by position),
      'payment_history', array(
        select to_jsonb(p) - 'order_id' - 'position' from payments p where order_id = o.order_id order by position),
      'exchange_items', e.item_ids, 'exchange_new_items', e.new_item_ids,
      'exchange_payment_method_id', e.payment_method_id, 'exchange_price_difference', e.price_difference,
      'return_items', r.item_ids, 'return_payment_method_id', r.payment_method_id))
    from orders o left join exchanges e using (order_id) left join returns r using (order_id)
    where order_id = p_order_id);
end $$;

create function modify_pending_order_address(
  p_order_id text, p_address1 text, p_address2 text, p_city text, p_state text, p_country text, p_zip text)
returns jsonb language plpgsql as $$
begin
  update orders
  set address1 = p_address1, address2 = p_address2, city = p_city, state = p_state, country = p_country, zip = p_zip
  where order_id = p_order_id and status = 'pending';
  return case when found then get_order_details(p_order_id) end;
end $$;

create function cancel_pending_order(p_order_id text, p_reason text) returns jsonb language plpgsql as $$
declare
  v_user_id text;
begin
  update orders set status = 'cancelled', cancel_reason = p_reason where order_id = p_order_id and status = 'pending'
  returning user_id into v_user_id;
  if not found then
    return null;
  end if;
  update payment_methods m set balance = balance + paid.total
  from (select payment_method_id, sum(amount) as total from payments where order_id = p_order_id group by 1) paid
  where m.user_id = v_user_id and m.payment_method_id = paid.payment_method_id and m.source = 'gift_card';
  insert into payments (order_id, position, transaction_type, amount, payment_method_id)
  select order_id, position + count(*) over (), 'refund', amount, payment_method_id
  from payments where order_id = p_order_id;
  return get_order_details(p_order_id);
end $$;
