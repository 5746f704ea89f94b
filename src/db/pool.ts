import pg from 'pg'
import { parseJson } from '../base/json.ts'

const types = new pg.TypeOverrides()
types.setTypeParser(pg.types.builtins.JSON, parseJson)
types.setTypeParser(pg.types.builtins.JSONB, parseJson)

export function clientConfig(url: string): pg.ClientConfig {
  return {
    connectionString: url,
    fallback_application_name: 'acta',
    connectionTimeoutMillis: 5000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    types,
  }
}

export function createPool(url: string, size: number): pg.Pool {
  // Connections are kept for long, because a new one must compile every function and plan again.
  const pool = new pg.Pool({ ...clientConfig(url), max: size, idleTimeoutMillis: 300_000 })
  // A broken connection also fails its queries, which is where it is handled. Unheard, the event ends the process.
  pool.on('error', () => {})
  pool.on('connect', (client) => client.on('error', () => {}))
  return pool
}
