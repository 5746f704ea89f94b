import { openDatabase } from '../../src/db/database.ts'
import { rank } from '../../src/memory/search/rank.ts'
import { acta } from '../contenders/acta.ts'
import { createDatabase, openSession, type Session, vacuumFilledTables } from '../harness/databases.ts'
import { formatNumber, markdownTable } from '../harness/format.ts'
import type { Options } from '../harness/options.ts'
import { percentile } from '../harness/percentile.ts'
import { runProgram } from '../harness/processes.ts'

const memories = 100_000
const projects = 4
const queries = 40
const target = 2
const caller = { tenant_id: 'bench', agent_id: 'reader', scopes: ['execute'] }

/** Zipf's law over 30,000 words, less the commonest 20, which stand for the stop words that both sides ignore. */
const word = `'w' || floor(20 * 1500 ^ random())`
/** Naming the row's `n` makes each row draw its own words. */
const text = (words: string): string => `(select string_agg(${word}, ' ') from generate_series(n, n + ${words} - 1))`
const projectOf = (n: string): string => `md5((${n} % ${projects})::text)::uuid`

const peerQuery = `
  select memory_id, content, ts_rank(words, to_tsquery('english', $1)) as score from plain
  where words @@ to_tsquery('english', $1) order by score desc limit 10`

async function fill(session: Session): Promise<string[]> {
  await session.run(`
    select setseed(0.5);
    insert into acta.agents (tenant_id, agent_id) values ('bench', 'reader');
    insert into acta.projects (tenant_id, project_id, name, created_by)
    select 'bench', ${projectOf('n')}, n, 'reader' from generate_series(1, ${projects}) n;
    insert into acta.project_members (tenant_id, project_id, agent_id, role)
    select tenant_id, project_id, 'reader', 'member' from acta.projects;
    insert into acta.memories (tenant_id, memory_id, agent_id, visibility, project_id, source, content)
    select 'bench', gen_random_uuid(), 'reader', 'project', ${projectOf('n / 100')}, n / 100, ${text('10 + n % 21')}
    from generate_series(1, ${memories}) n;
    create table plain as select memory_id, content, to_tsvector('english', content) as words from acta.memories;
    create index plain_words on plain using gin (words)`)
  await vacuumFilledTables(session)
  const { texts } = await session.row<{ texts: string[] }>(
    `select array_agg(${text('3 + n % 5')}) as texts from generate_series(1, ${queries}) n`,
  )
  return texts
}

export async function compareKeywords(serverUrl: string, { rounds }: Options): Promise<void> {
  await using stack = new AsyncDisposableStack()
  const { url } = stack.use(await createDatabase(serverUrl))
  await runProgram(acta(url, 'migrate'))
  await runProgram(acta(url, 'tenants', 'create', caller.tenant_id))
  const session = stack.use(await openSession(url))
  const texts = await fill(session)
  const database = stack.adopt(openDatabase({ url }), (opened) => opened.close())

  await session.run(`set jit = off; set enable_seqscan = off; set work_mem = '32MB'`)
  const plan = await session.row(`explain (format json) ${peerQuery}`, ['w20 | w500'])
  if (!JSON.stringify(plan).includes('plain_words')) throw new Error('The peer does not use its GIN index.')

  const peer = {
    name: 'OR tsquery, ts_rank, GIN',
    times: [] as number[],
    search: (query: string) => session.run(peerQuery, [query.replaceAll(' ', ' | ')]),
  }
  const own = {
    name: 'acta, under row-level security',
    times: [] as number[],
    async search(query: string) {
      const { length } = await rank(database, caller, { query, limit: 10 })
      if (length !== 10) throw new Error(`"${query}" found ${length} memories.`)
    },
  }
  // Round 0 warms both up.
  for (let round = 0; round <= rounds; round++) {
    for (const query of texts) {
      for (const { search, times } of [peer, own]) {
        const start = performance.now()
        await search(query)
        if (round > 0) times.push(performance.now() - start)
      }
    }
  }

  const mean = (times: number[]): number => times.reduce((sum, time) => sum + time) / times.length
  const rows = [peer, own].map(({ name, times }) => [
    name,
    ...[mean(times), percentile(times, 50), percentile(times, 95)].map(formatNumber),
  ])
  const ratio = mean(peer.times) / mean(own.times)
  console.log(`\n${markdownTable(['Keyword search of 100,000 memories, ms', 'Mean', 'p50', 'p95'], rows)}`)
  console.log(`\nacta is ${formatNumber(ratio)}× as fast. At least ${target}×: ${ratio >= target ? 'met' : 'missed'}.`)
}
