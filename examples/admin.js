// What the examples' scripts share: calls to the API with an admin key, and waiting for a task.
import { createClient } from 'acta-server/client'

const { ACTA_URL: url = 'http://127.0.0.1:3000', ACTA_KEY: key, MODEL } = process.env
if (!key || !MODEL) stop('Set ACTA_KEY to an admin key, and MODEL to openai:NAME or anthropic:NAME.')
const { http } = createClient({ url, key })

export const model = MODEL

function stop(message) {
  console.error(message)
  process.exit(1)
}

export async function send(method, path, body) {
  const { data, error } = await http[method](path, { body }).catch((failure) => stop(failure.message))
  return error ? stop(`${method} ${path}: ${error.detail}`) : data
}

/** Creates the task, and prints its result. */
export async function runTask(fields) {
  let task = await send('POST', '/tasks', fields)
  console.error(`Waiting for task ${task.task_id}. It starts once a worker has the provider of ${model}.`)
  while (['pending', 'in_progress'].includes(task.status)) task = await send('GET', `/tasks/${task.task_id}?wait=25`)
  if (task.status !== 'completed') stop(`The task ended as ${task.status}: ${JSON.stringify(task.error)}`)
  console.log(task.result)
}
