import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { type ActaClient, createClient, unwrap } from '../../../client/index.ts'
import { writeSecret } from '../private-files.ts'
import { type Desk, fillApplications, routineCalls } from './applications.ts'
import { fillProject, projectName } from './project.ts'

const loanActions = ['loan-submit', 'loan-document-upload', 'loan-assess', 'loan-approval', 'credit-score-update']
const restMs = 2000

interface DemoOptions {
  url: string
  /** An admin's. */
  key: string
  /** Where the demo's agents keep their keys between starts. */
  privateFolder: string
  signal: AbortSignal
}

/** Fills the loan example once, through the API, and keeps calling it until the signal. Returns what to tell the user. */
export async function startDemo(options: DemoOptions): Promise<string> {
  const admin = createClient(options)
  const deployed = (await admin.actions()).map(({ name }) => name)
  const missing = loanActions.filter((name) => !deployed.includes(name))
  if (missing.length > 0) {
    return `--demo did nothing: it fills only the loan example, and this project lacks ${missing.join(', ')}.`
  }
  const desk: Desk = {
    admin,
    intake: await clientOf('intake-agent', admin, options),
    underwriter: await clientOf('underwriting-agent', admin, options),
  }
  const isNew = !(await hasProject(admin))
  if (isNew) {
    // The project comes first, so that a start that is cut short is not repeated either.
    await fillProject(desk)
    await fillApplications(desk)
  }
  void keepCalling(desk, options.signal)
  return `The demo's data ${isNew ? 'is ready' : 'was there already'}. Its agents make a call every ${restMs / 1000} seconds.`
}

async function hasProject(admin: ActaClient, cursor?: string): Promise<boolean> {
  const { items, next_cursor } = unwrap(await admin.http.GET('/projects', { params: { query: { cursor } } }))
  if (items.some(({ name }) => name === projectName)) return true
  return next_cursor !== null && hasProject(admin, next_cursor)
}

async function clientOf(agent_id: string, admin: ActaClient, { url, privateFolder }: DemoOptions): Promise<ActaClient> {
  const file = join(privateFolder, `${agent_id}-key`)
  const saved = createClient({ url, key: (await readFile(file, 'utf8').catch(() => '')).trim() })
  if ((await saved.http.GET('/me')).response.ok) return saved
  const { key } = unwrap(await admin.http.POST('/keys', { body: { agent_id, actions: loanActions } }))
  await writeSecret(file, key)
  return createClient({ url, key })
}

async function keepCalling(desk: Desk, signal: AbortSignal): Promise<void> {
  try {
    for await (const _call of routineCalls(desk)) await sleep(restMs, undefined, { signal })
  } catch (error) {
    if (!signal.aborted) console.error(`The demo's calls have stopped: ${(error as Error).message}`)
  }
}
