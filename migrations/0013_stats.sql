-- How far each reader of the whole feed has come. Retention deletes nothing past the lowest entry, so a reader that
-- has not been seen for an hour is removed.
create table acta.feed_readers (name text primary key, entry bigint not null, seen_at timestamptz not null default now())
  with (fillfactor = 50);

grant select, insert, update, delete on acta.feed_readers to :"engine_role";
