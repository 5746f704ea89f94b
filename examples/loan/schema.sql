create table users (
  id text primary key,
  name text not null,
  credit_score integer not null check (credit_score between 300 and 850),
  -- What the user may still borrow.
  credit_limit numeric not null check (credit_limit >= 0)
);

create type loan_status as enum ('submitted', 'assessed', 'referred', 'approved');

create table loan_applications (
  id bigint generated always as identity primary key,
  user_id text not null references users,
  amount numeric not null check (amount > 0),
  purpose text,
  status loan_status not null default 'submitted',
  submitted_at timestamptz not null default now()
);
create index on loan_applications (user_id);

create table loan_documents (
  id bigint generated always as identity primary key,
  application_id bigint not null references loan_applications,
  kind text not null,
  uri text not null,
  uploaded_by text not null
);
create index on loan_documents (application_id);

create table approval_records (
  id bigint generated always as identity primary key,
  application_id bigint not null unique references loan_applications,
  approver text not null,
  note text,
  approved_at timestamptz not null default now()
);

create table credit_score_changes (
  id bigint generated always as identity primary key,
  user_id text not null references users,
  old_score integer not null,
  new_score integer not null,
  reason text not null,
  changed_by text not null,
  changed_at timestamptz not null default now()
);

insert into users (id, name, credit_score, credit_limit) values
  ('user-1', 'Good credit', 760, 50000),
  ('user-2', 'Fair credit', 660, 10000),
  ('user-3', 'Poor credit', 540, 2000);
