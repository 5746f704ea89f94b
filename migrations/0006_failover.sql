-- Holds a row once the synchronous standby has all that the server had when it started. Being unlogged, it is emptied
-- by a crash or a promotion.
create unlogged table acta.standby_checks (server_started_at timestamptz primary key);

-- Its value means nothing. See acta.flush_earlier.
create sequence acta.flush_mark;
grant update on acta.flush_mark to :"engine_role";
