-- Makes this transaction's commit wait for the disk, and keeps any stronger level that the operator chose.
create or replace function acta.require_flush() returns void
language plpgsql as $$
begin
  if current_setting('synchronous_commit') = 'off' then
    set local synchronous_commit = on;
  end if;
end
$$;
