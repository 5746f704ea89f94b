import { fileURLToPath } from 'node:url'
import { DuckDBInstance } from '@duckdb/node-api'
import { openBank } from '../support/bank.ts'

export const shopProject = fileURLToPath(new URL('../fixtures/exports', import.meta.url))
export const openShop = () => openBank({ project: shopProject })

export async function duck(query) {
  const instance = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })
  const connection = await instance.connect()
  try {
    return (await connection.runAndReadAll(query)).getRowObjectsJson()
  } finally {
    connection.closeSync()
    instance.closeSync()
  }
}

/** Stores events as given, in order, with none of the masking that the API may do on the way in. */
export async function storeEvents(bank, events, tenant = 'acme') {
  await bank.query(
    `insert into acta.events
    select filled.* from unnest(acta.new_execution_ids(now(), jsonb_array_length($1))) with ordinality ids (id, n),
      jsonb_populate_record(null::acta.events, jsonb_build_object(
        'event_id', id, 'trace_id', id, 'created_at', now(), 'tenant_id', $2::text, 'agent_id', 'teller', 'type', 'decision')
        || ($1 -> (n::integer - 1))) filled`,
    [JSON.stringify(events), tenant],
  )
}

export const download = (client, query = '') =>
  fetch(`${client.url}/export${query}`, { headers: { authorization: `Bearer ${client.key}` } })
