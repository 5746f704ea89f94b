import { setTimeout as sleep } from 'node:timers/promises'
import { isFinal } from '../../src/executions/execution.ts'

const clientCount = 128
const waitSeconds = 2
const patienceMs = 3000
const retryMs = 200

/**
 * Sends the calls, each until it has an outcome. `journal` gets an entry when a call is first sent and one for every
 * answer, in the order that they happened.
 */
export function createClients({ calls, apis, key, random, signal }) {
  const journal = []
  const progress = { allowed: 0, started: 0, finished: 0 }

  /** Returns nothing if the API is down, silent, or says to try again. */
  async function request(api, ref, path, init) {
    if (!api.url) return undefined
    const headers = { authorization: `Bearer ${key}`, ...init?.headers }
    const answer = await fetch(api.url + path, { ...init, headers, signal: AbortSignal.timeout(patienceMs) })
      .then(async (response) => ({ http: response.status, body: await response.json() }))
      .catch(() => undefined)
    if (!answer) return undefined
    const { http, body } = answer
    const execution = body.execution_id ? body : body.execution
    const entry = execution ? { ref, http, execution } : { ref, http, problem: body.code ?? JSON.stringify(body) }
    journal.push(entry)
    return http === 503 ? undefined : entry
  }

  async function insist(client, ...message) {
    while (!signal.aborted) {
      const answer = await request(client.api, ...message)
      if (answer) return answer.execution
      client.api = random.pick(apis.filter((api) => api !== client.api))
      await sleep(retryMs)
    }
  }

  async function perform(client, { action, input, waits, sentTwiceAtOnce, repeatedAfterwards }) {
    const { ref } = input
    const headers = { 'content-type': 'application/json', 'idempotency-key': `transfer-${ref}` }
    const path = `/actions/${action}/execute?wait=${waits ? waitSeconds : 0}`
    const execute = (sender) => insist(sender, ref, path, { method: 'POST', headers, body: JSON.stringify(input) })
    const another = () => ({ api: apis.find((api) => api !== client.api) })

    journal.push({ ref, sent: true })
    let [execution] = await Promise.all([execute(client), sentTwiceAtOnce && execute(another())])
    while (execution && !isFinal(execution.status)) {
      execution = await insist(client, ref, `/executions/${execution.execution_id}?wait=${waitSeconds}`)
    }
    if (repeatedAfterwards) await execute(another())
  }

  async function runClient(_, index) {
    const home = apis[index % apis.length]
    const client = { api: home }
    while (progress.started < calls.length && !signal.aborted) {
      if (progress.started >= progress.allowed) {
        await sleep(50)
        continue
      }
      // Clients drift back, or an API that was once down would never be used again.
      if (random.chance(0.2)) client.api = home
      await perform(client, calls[progress.started++])
      progress.finished++
    }
  }

  return { journal, progress, run: () => Promise.all(Array.from({ length: clientCount }, runClient)) }
}
