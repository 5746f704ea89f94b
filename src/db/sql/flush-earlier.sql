-- Makes this transaction's commit wait until all that committed before it is on disk, and on a synchronous standby.
-- Only a commit that has written WAL waits for anything, and setval always writes it.
create or replace function acta.flush_earlier() returns void
language plpgsql as $$
begin
  perform setval('acta.flush_mark', 1), acta.require_flush();
end
$$;
