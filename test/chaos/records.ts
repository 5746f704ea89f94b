import { queryOnce } from './servers.ts'

const queries = {
  accounts: 'select id, balance from accounts',
  ledger: 'select * from ledger order by id',
  executions: `
    select execution_id, action, seq::integer, status, attempts, input, output, error,
      acta.iso_time(finished_at) as finished_at
    from acta.action_executions`,
  states: `select state_key, version::integer, state_data, encode(state_hash, 'hex') as state_hash from acta.agent_states`,
  transitions: `
    select state_key, version::integer, execution_id, patch,
      encode(from_hash, 'hex') as from_hash, encode(to_hash, 'hex') as to_hash
    from acta.state_transitions order by state_key, version`,
}

/** What the database holds. No worker may be running, since each table is read apart. */
export async function readRecords(url) {
  const records = {}
  for (const [name, query] of Object.entries(queries)) records[name] = await queryOnce(url, query)
  return records
}
