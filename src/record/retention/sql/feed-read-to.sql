-- The last entry that every reader of the whole feed has passed. Null if there is no such reader.
create or replace function acta.feed_read_to() returns bigint
language sql stable as $$
  select least((select min(entry) from acta.subscriptions), (select min(entry) from acta.feed_readers))
$$;
