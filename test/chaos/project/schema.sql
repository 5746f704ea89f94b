-- No constraint helps: nothing here refuses a negative balance or a second ledger row for one execution.
create table accounts (id integer primary key, balance integer not null);

-- A row is added while both of its accounts are locked, so for each account `id` is the order of commits.
create table ledger (
  id integer generated always as identity,
  execution_id uuid not null,
  ref integer not null,
  payer integer not null,
  payee integer not null,
  amount integer not null
);
