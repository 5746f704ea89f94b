import pg from 'pg'

/** For a queue's own statements, so that they never wait behind the handlers'. */
export function openQueuePool(url: string, genericPlans = false): pg.Pool {
  const planMode = genericPlans ? 'force_generic_plan' : 'auto'
  const pool = new pg.Pool({
    connectionString: url,
    max: 10,
    idleTimeoutMillis: 0,
    // A plan cached while the queue was nearly empty would go on scanning the whole table, or its dead index entries.
    options: `-c enable_seqscan=off -c enable_bitmapscan=off -c jit=off -c plan_cache_mode=${planMode}`,
  })
  pool.on('error', fail)
  pool.on('connect', (client) => client.on('error', fail))
  return pool
}

/** A peer's fault ends its process, and so the run: a figure must not hide retries. */
export function fail(error: unknown): never {
  console.error(error)
  process.exit(1)
}
