import { openDatabase } from '../../src/db/database.ts'
import { migrate } from '../../src/db/migrate.ts'
import { createTenant } from '../../src/identity/tenants.ts'
import { NearestMemories, searchBreadth } from '../../src/memory/embeddings/nearest.ts'
import { createDatabase, openSession, type Session } from '../harness/databases.ts'
import { formatNumber, markdownTable } from '../harness/format.ts'
import { percentile } from '../harness/percentile.ts'
import { interrupted } from '../harness/wait-for.ts'

const dimensions = 128
const queries = 100
const caller = { tenant_id: 'bench', agent_id: 'reader', scopes: ['execute'] }
const target = { ratio: 1.5, recall: 0.95 }

type Search = (embedding: number[]) => Promise<string[]>

/** SQL for a vector of length 1, scattered about the centre `c`. */
const nearCentre = `l2_normalize(array(select x + random() - 0.5 from unnest(c.centre) x)::vector)::real[]`

/** Clusters of 200. The caller may see nine memories in ten, and the peer's table has those alone. */
async function load(session: Session, memories: number): Promise<void> {
  const clusters = Math.ceil(memories / 200)
  await session.run(`
    select setseed(0.5);
    set maintenance_work_mem = '512MB';
    drop index acta.memory_vectors_${dimensions};
    create table centres as
      select id, array(select random() - 0.5 + 0 * id from generate_series(1, ${dimensions})) as centre
      from generate_series(0, ${clusters - 1}) id;
    insert into acta.embedding_models (tenant_id, dimensions, active) values ('bench', ${dimensions}, true);
    insert into acta.memories (tenant_id, memory_id, agent_id, visibility, content)
      select 'bench', md5(n::text)::uuid, 'writer', case when random() < 0.1 then 'private' else 'team' end, 'Memory ' || n
      from generate_series(1, ${memories}) n;
    truncate acta.embedding_queue;
    analyze acta.memories;
    insert into acta.memory_vectors (tenant_id, memory_id, model_id, audience, searchable, width, embedding)
      select tenant_id, memory_id, (select model_id from acta.embedding_models), audience, true, ${dimensions}, ${nearCentre}
      from acta.memories join centres c on c.id = seq % ${clusters};
    create table bare as
      select memory_id, embedding::vector(${dimensions}) from acta.memory_vectors where audience = 'team';
    create index on bare using hnsw (embedding vector_ip_ops);
    select acta.enable_vectors()`)
  await session.run('vacuum (analyze) bare, acta.memory_vectors, acta.embedding_models, acta.project_members')
}

function bareSearch(session: Session, order: string): Search {
  const text = `select array(select memory_id from bare order by ${order} limit 10) as ids`
  return async (embedding) => (await session.row<{ ids: string[] }>(text, [JSON.stringify(embedding)])).ids
}

export async function compareVectors(
  serverUrl: string,
  { memories, rounds }: { memories: number; rounds: number },
): Promise<void> {
  await using stack = new AsyncDisposableStack()
  const { url } = stack.use(await createDatabase(serverUrl))
  const session = stack.use(await openSession(url))
  const database = stack.adopt(openDatabase({ url }), (opened) => opened.close())
  await migrate(database)
  if (!(await session.row('select from acta.vector_support'))) {
    console.log('\nVector search was not measured: this server has no pgvector 0.8 or later.')
    return
  }
  await createTenant(database, caller.tenant_id)
  await load(session, memories)
  await session.run(`set hnsw.ef_search = ${searchBreadth}`)
  const { probes } = await session.row<{ probes: number[][] }>(`
    select json_agg(${nearCentre}) as probes
    from generate_series(1, ${queries}) n join centres c on c.id = n % (select count(*) from centres)`)

  const nearest = new NearestMemories(database)
  const searches: Record<string, Search> = {
    acta: async (embedding) => (await nearest.find(caller, { embedding, limit: 10 })).map(({ memory_id }) => memory_id),
    'bare pgvector': bareSearch(session, 'embedding <#> $1'),
  }
  const rows = Object.entries(searches).map(([name, search]) => ({ name, search, times: [] as number[], hits: 0 }))
  const exactSearch = bareSearch(session, '(embedding <#> $1) + 0')
  // This pass is the warm-up too.
  for (const probe of probes) {
    const exact = await exactSearch(probe)
    for (const row of rows) row.hits += (await row.search(probe)).filter((id) => exact.includes(id)).length
  }
  for (let pass = 0; pass < rounds * 5; pass++) {
    interrupted.throwIfAborted()
    for (const probe of probes) {
      for (const { search, times } of pass % 2 === 0 ? rows : rows.toReversed()) {
        const start = performance.now()
        await search(probe)
        times.push(performance.now() - start)
      }
    }
  }

  const recallOf = (hits = 0): number => hits / (queries * 10)
  const cells = rows.map(({ name, times, hits }) => [
    name,
    ...[50, 99].map((percent) => formatNumber(percentile(times, percent))),
    recallOf(hits).toFixed(3),
  ])
  const [own = 0, peer = 0] = rows.map(({ times }) => percentile(times, 50) ?? 0)
  const met = own / peer <= target.ratio && recallOf(rows[0]?.hits) >= target.recall
  const title = `Vector search, ${memories} memories of ${dimensions} dimensions`
  console.log(`\n${markdownTable([title, 'Median ms', 'p99 ms', 'Share of the exact top ten'], cells)}`)
  console.log(
    `\nacta / bare pgvector: ${formatNumber(own / peer)}×. At most ${target.ratio}×, with ${target.recall} of the top ten: ${met ? 'met' : 'missed'}.`,
  )
}
