import { sample } from 'openapi-sampler'
import { type JsonSchema, stringifyJson } from '../../base/json.ts'
import type { Database } from '../../db/database.ts'

export interface Server {
  url: string
  key: string
}

interface Call {
  action: string
  body: string
}

/** What to print so that the user can run an action. Prefers an author's example, and a call that would succeed now. */
export async function sampleCall(database: Database, server: Server): Promise<string> {
  const calls = await candidateCalls(database)
  for (const call of calls) {
    if (await isValid(server, call)) return `Execute an action:\n\n${curlLine(server, call)}\n`
  }
  if (!calls[0]) return 'No action is deployed yet.\n'
  return `Execute an action, with an input of your own:\n\n${curlLine(server, calls[0])}\n`
}

async function candidateCalls({ kysely }: Database): Promise<Call[]> {
  const actions = await kysely
    .selectFrom('acta.current_actions as current')
    .innerJoin('acta.actions as action', 'action.action_id', 'current.action_id')
    .select(['action.name', 'action.input_schema'])
    .where('current.removed_at', 'is', null)
    .orderBy('action.read_only')
    .orderBy('action.name')
    .execute()
  const callsFrom = (inputsOf: (schema: JsonSchema) => unknown[]): Call[] =>
    actions.flatMap(({ name, input_schema }) =>
      inputsOf(input_schema).map((input) => ({ action: name, body: stringifyJson(input) })),
    )
  return [...callsFrom(({ examples }) => (Array.isArray(examples) ? examples : [])), ...callsFrom(madeUpInputs)]
}

/** Numbers are tried as 1 first: an amount of 0 is often refused, and a table's first id is 1. */
function madeUpInputs(schema: JsonSchema): unknown[] {
  const options = { skipNonRequired: true, enablePatterns: true, quiet: true }
  const preferOne = (_: string, part: JsonSchema | null): unknown =>
    (part?.type === 'integer' || part?.type === 'number') && !part.enum ? { default: 1, ...part } : part
  try {
    const variants: object[] = [JSON.parse(stringifyJson(schema), preferOne), schema]
    return variants.map((variant) => sample(variant, options, variant))
  } catch {
    // A schema that defeats the sampler must not stop the server.
    return []
  }
}

async function isValid({ url, key }: Server, { action, body }: Call): Promise<boolean> {
  try {
    const response = await fetch(`${url}/actions/${action}/validate`, {
      method: 'POST',
      headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
      body,
      signal: AbortSignal.timeout(2000),
    })
    return ((await response.json()) as { valid?: boolean }).valid === true
  } catch {
    return false
  }
}

const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`

function curlLine({ url, key }: Server, { action, body }: Call): string {
  const headers = [`Authorization: Bearer ${key}`, 'Content-Type: application/json'].map((line) => `-H ${quoted(line)}`)
  return `curl -sS ${quoted(`${url}/actions/${action}/execute?wait=10`)} ${headers.join(' ')} -d ${quoted(body)}`
}
