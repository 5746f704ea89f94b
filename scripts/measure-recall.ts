// Usage: npm run recall -- FOLDER [--embeddings CACHE], with ACTA_URL and ACTA_KEY set. See docs/search.md.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'

interface Conversation {
  turns: { id: string; speaker: string; text: string }[]
  questions: { question: string; evidence: string[] }[]
}

const target = 0.7
const batchSize = 100
const { positionals, values } = parseArgs({ allowPositionals: true, options: { embeddings: { type: 'string' } } })
const [folder] = positionals
const { ACTA_URL: url, ACTA_KEY: key } = process.env
if (!folder || !url || !key) {
  console.error('Usage: ACTA_URL=... ACTA_KEY=... npm run recall -- FOLDER [--embeddings CACHE]')
  process.exit(2)
}

async function post<Answer>(path: string, body: unknown): Promise<Answer> {
  const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' }
  const response = await fetch(new URL(path, url), { method: 'POST', headers, body: JSON.stringify(body) })
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`)
  return (await response.json()) as Answer
}

async function embed(texts: string[]): Promise<number[][]> {
  if (!values.embeddings) return []
  const { sentenceVectors } = await import('./sentence-vectors.ts')
  return sentenceVectors(texts, values.embeddings)
}

/** For each question, the share of its evidence that is among the first ten results. */
async function recallsOf(source: string, { turns, questions }: Conversation): Promise<number[]> {
  type Items = { items: { memory_id: string }[] }
  const contents = turns.map(({ speaker, text }) => `${speaker}: ${text}`)
  const [ofTurns, ofQuestions] = [await embed(contents), await embed(questions.map(({ question }) => question))]
  const { project_id } = await post<{ project_id: string }>('/projects', { name: source })
  const memories = contents.map((content, index) => ({ content, project_id, source, embedding: ofTurns[index] }))
  const stored: Items['items'] = []
  for (let start = 0; start < memories.length; start += batchSize) {
    stored.push(...(await post<Items>('/memories/batch', { items: memories.slice(start, start + batchSize) })).items)
  }
  const memoryOf = new Map(turns.map(({ id }, index) => [id, stored[index]?.memory_id]))
  const recalls: number[] = []
  for (const [index, { question, evidence }] of questions.entries()) {
    const { items } = await post<Items>('/memories/search', {
      query: question,
      project_id,
      embedding: ofQuestions[index],
    })
    const found = evidence.filter((id) => items.some(({ memory_id }) => memory_id === memoryOf.get(id)))
    recalls.push(found.length / evidence.length)
  }
  return recalls
}

function report(name: string, recalls: number[]): number {
  const mean = recalls.reduce((sum, recall) => sum + recall, 0) / recalls.length
  console.log(`${name}: recall@10 ${mean.toFixed(3)} over ${recalls.length} questions`)
  return mean
}

const all: number[] = []
for (const file of readdirSync(folder).filter((name) => name.endsWith('.json'))) {
  const recalls = await recallsOf(file, JSON.parse(readFileSync(join(folder, file), 'utf8')))
  report(file, recalls)
  all.push(...recalls)
}
process.exitCode = report('All', all) >= target ? 0 : 1
