-- The executions and events that the feed has yet to number, or one of its readers to read.
create or replace function acta.unread_ids(p_tenant_id text) returns setof uuid
language sql stable as $$
  select item.id from acta.feed_inbox, unnest(tenant_ids, ids) item (tenant_id, id) where item.tenant_id = p_tenant_id
  union all
  -- The offset keeps the planner from reading all of the tenant's feed through the primary key.
  select unnest(ids) from (select tenant_id, ids from acta.feed where entry > (select acta.feed_read_to()) offset 0) unread
  where tenant_id = p_tenant_id
$$;
