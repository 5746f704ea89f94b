-- Links that sign in to the console once. Without the link's token, a row tells nothing.
create table acta.sign_in_links (
  token_hash bytea primary key,
  sealed_key bytea not null,
  expires_at timestamptz not null
);

grant select, insert, delete on acta.sign_in_links to :"engine_role";
