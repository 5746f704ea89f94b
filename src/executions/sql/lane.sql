-- Null without an order key. Two keys that collide share a lane, which costs only parallelism.
create or replace function acta.lane(p_tenant_id text, p_order_key text) returns bigint
language sql immutable as $$
  select hashtextextended(p_tenant_id || ' ' || p_order_key, 0)
$$;
