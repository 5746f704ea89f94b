-- The tables that every contender changes.
create table users (
  id integer primary key,
  balance bigint not null
);

create table ledger (
  id bigint generated always as identity primary key,
  user_id integer not null,
  amount integer not null,
  created_at timestamptz not null default clock_timestamp() -- times a drain
);
