import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { duck, openShop } from '../exports/support.ts'
import { spawnActa } from '../support/processes.ts'
import { copyExecution } from './support.ts'

const executions = 800_000
const events = 200_000
const reportPeak = `--import=data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))`

let bank
let dir
beforeAll(async () => {
  bank = await openShop()
  dir = await mkdtemp(join(tmpdir(), 'acta-million-'))
  const worker = await bank.startWorker()
  const { execution_id } = await bank.run('note', { text: 'first' })
  await worker.stop()
  // One in ten has a sensitive field, and a copy of it.
  await copyExecution(
    bank,
    execution_id,
    executions - 1,
    `'action', case when n % 10 = 0 then 'charge' else 'note' end,
    'input', case when n % 10 = 0 then jsonb_build_object('card', 'secret-' || n) else jsonb_build_object('text', repeat(md5(n::text), 3)) end,
    'output', jsonb_build_object('receipt', case when n % 10 = 0 then 'Paid with secret-' else 'Number ' end || n)`,
  )
  await bank.query(`
    insert into acta.events (tenant_id, event_id, trace_id, created_at, type, agent_id, task_id, step, reasoning, tool, parameters, result)
    select 'acme', id, id, at, 'decision', 'teller', 'task-' || n % 20000, n, repeat(md5(n::text), 4), 'search', jsonb_build_object('n', n), '"found"'
    from generate_series(1, ${events}) n, lateral (select now() - n * interval '1 ms' as at) times,
      lateral (select (acta.id_prefix(at) || '70009000' || lpad(to_hex(n), 12, '0'))::uuid as id) ids`)
}, 900_000)
afterAll(async () => {
  await bank.close()
  await rm(dir, { recursive: true })
})

const byRecord = `count(distinct coalesce(event_id, execution_id))::int as records, count(*)::int as lines,
  (count(*) filter (output::text like '%secret-%'))::int as leaks`

test.each([
  ['jsonl', (file) => `select ${byRecord} from read_json('${file}', sample_size = -1)`, executions + events],
  ['parquet', (file) => `select ${byRecord} from read_parquet('${file}')`, executions + events],
  [
    'chat',
    (file) => `select (sum(json_array_length(messages)) / 2)::int as records, count(*)::int as lines,
      (count(*) filter (messages::text like '%secret-%'))::int as leaks from read_json('${file}', columns = {messages: 'json'})`,
    executions + 20_000,
  ],
])(
  'a million records as %s take under 200 MB, and DuckDB reads them',
  async (format, query, lines) => {
    const file = join(dir, format)
    const began = performance.now()
    const run = spawnActa(['export', '--tenant', 'acme', '--format', format, '-o', file], { DATABASE_URL: bank.url }, [
      reportPeak,
    ])
    expect(await run.exited, run.lines.join('\n')).toBe(0)
    const peakMb = (Number(run.lines.at(-1)) * 1024) / 1e6
    console.log(`${format}: ${Math.round(peakMb)} MB, ${Math.round(performance.now() - began)} ms`)
    expect(peakMb).toBeLessThan(200)
    expect(await duck(query(file))).toEqual([{ records: executions + events, lines, leaks: 0 }])
    await rm(file)
  },
  900_000,
)
