import { eventually, openBank } from '../support/bank.ts'
import { startModels } from '../support/models.ts'

export const call = (name, given = {}) => ({ calls: [{ name, arguments: given }] })

/** A model that gives these replies in turn, by how far the conversation has come. */
export const inTurn =
  (...replies) =>
  (asked) => {
    const reply = replies[Math.min(asked.step, replies.length - 1)]
    return typeof reply === 'function' ? reply(asked) : reply
  }

export function gate() {
  const { promise: opened, resolve: open } = Promise.withResolvers()
  return { open, opened }
}

/** The bank, and a mock model that answers each task by the script given for its goal. */
export async function openLoop(options = {}) {
  const scripts = new Map()
  const goalOf = ({ task }) => task.split('\n')[0]
  const [bank, mock] = await Promise.all([openBank(options), startModels((asked) => scripts.get(goalOf(asked))(asked))])
  let count = 0
  const must = ({ status, text, body }) => {
    if (status >= 300) throw new Error(text)
    return body
  }
  const loop = {
    bank,
    mock,
    startWorker: () => bank.startWorker(mock.env),
    /** Gives the goal that the script answers. */
    goal(script) {
      const goal = `Job ${++count}`
      scripts.set(goal, script)
      return goal
    },
    async agent(fields = {}) {
      const id = `agent-${++count}`
      const agent = { model: 'openai:small', system_prompt: 'You are a teller.', actions: ['deposit'], ...fields }
      must(await bank.request('PUT', `/agents/${id}`, agent))
      return id
    },
    async task(script, fields = {}, agent = {}) {
      const goal = loop.goal(script)
      const assignee_id = fields.assignee_id ?? (await loop.agent(agent))
      const { task_id: id, trace_id } = must(await bank.post('/tasks', { goal, assignee_id, ...fields }))
      const holds = (condition) =>
        eventually(() => bank.value(`select ${condition} from acta.tasks where task_id = $1`, [id])).toBe(true)
      const asked = () => mock.requests.filter((request) => goalOf(request) === goal)
      return {
        id,
        trace_id,
        assignee_id,
        holds,
        asked,
        wasAsked: (times) => eventually(() => asked().length).toBe(times),
        ended: async () => (await bank.get(`/tasks/${id}?wait=45`)).body,
        events: async () => (await bank.get(`/events?task_id=${id}&order=oldest`)).body.items,
      }
    },
    close: () => Promise.all([bank.close(), mock.close()]),
  }
  return loop
}
