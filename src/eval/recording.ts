import { createHash } from 'node:crypto'
import { existsSync, writeFileSync } from 'node:fs'
import { stringify } from 'yaml'
import { z } from 'zod'
import { stringifyJson } from '../base/json.ts'
import { UserError } from '../base/user-error.ts'
import { type ChatMessage, type ChatModels, type ChatReply, type ChatRequest, ModelFailure } from '../models/chat.ts'
import { Placeholders } from './placeholders.ts'
import { readChecked } from './suite.ts'

const stepSchema = z.strictObject({
  model: z.string(),
  prompt: z.string(),
  tools: z.string(),
  history: z.string(),
  input: z.array(z.string()),
  reply: z.union([
    z.literal('too_long'),
    z.strictObject({
      text: z.string(),
      calls: z.array(z.strictObject({ name: z.string(), arguments: z.string() })),
      finish: z.enum(['done', 'cut_off', 'refused']),
      input_tokens: z.int(),
      output_tokens: z.int(),
    }),
  ]),
})
const recordingSchema = z.strictObject({
  tools: z.record(z.string(), z.record(z.string(), z.string())),
  tasks: z.record(z.string(), z.array(z.array(stepSchema))),
})

type Step = z.infer<typeof stepSchema>
type Question = Omit<Step, 'reply'>

/** The letter keeps YAML from taking it for a number. */
const digest = (value: unknown): string =>
  `h${createHash('sha256').update(stringifyJson(value)).digest('hex').slice(0, 11)}`

/** A model's replies, for each trial of each task, with enough of each request to tell whether it still fits. */
export class Recording {
  readonly #toolSets = new Map<string, Record<string, string>>()
  readonly #tasks = new Map<string, Step[][]>()

  static read(file: string): Recording {
    if (!existsSync(file)) throw new UserError(`There is no recording ${file}. Make one with --record.`)
    const { tools, tasks } = readChecked(file, recordingSchema).value
    const recording = new Recording()
    for (const [key, set] of Object.entries(tools)) recording.#toolSets.set(key, set)
    for (const [name, trials] of Object.entries(tasks)) recording.#tasks.set(name, trials)
    return recording
  }

  write(file: string): void {
    const used = new Set([...this.#tasks.values()].flat(2).map((step) => step.tools))
    const tools = new Map([...this.#toolSets].filter(([key]) => used.has(key)))
    const body = stringify({ tools, tasks: this.#tasks }, { lineWidth: 0, aliasDuplicateObjects: false })
    writeFileSync(file, `# Written by \`acta eval --record\`.\n${body}`)
  }

  recorder(task: string, trial: number, models: ChatModels): ChatModels {
    const steps: Step[] = []
    this.#tasks.set(task, [...(this.#tasks.get(task) ?? []).slice(0, trial), steps])
    const ask = async (request: ChatRequest): Promise<ChatReply> => {
      const values = new Placeholders()
      const question = this.#question(request, values)
      const answer = await models.ask(request).catch((error: unknown) => {
        if (error instanceof ModelFailure && error.kind === 'too_long') steps.push({ ...question, reply: 'too_long' })
        throw error
      })
      const { finish, input_tokens, output_tokens } = answer
      const calls = answer.calls.map((call) => ({ name: call.name, arguments: values.maskReply(call.arguments) }))
      const text = values.maskReply(answer.text)
      steps.push({ ...question, reply: { text, calls, finish, input_tokens, output_tokens } })
      return answer
    }
    return { providers: models.providers, ask }
  }

  /** Finds replies by request and not by position, since subtasks ask in any order. */
  player(task: string, trial: number): ChatModels {
    const recorded = this.#tasks.get(task)?.[trial]
    const unused = [...(recorded ?? [])]
    let callCount = 0
    const ask = async (request: ChatRequest): Promise<ChatReply> => {
      if (!recorded) throw new UserError('The recording does not hold this trial. Run --record.')
      const values = new Placeholders()
      const question = this.#question(request, values)
      const [nearest] = unused
        .map((step) => ({ step, changes: this.#changes(step, question) }))
        .sort((a, b) => a.changes.length - b.changes.length)
      if (!nearest || nearest.changes.length > 0) {
        const why = nearest?.changes.join('; ') ?? 'it has no more replies'
        const step = recorded.length - unused.length + 1
        throw new UserError(`The recording no longer fits at step ${step}: ${why}. Run --record.`)
      }
      unused.splice(unused.indexOf(nearest.step), 1)
      const { reply } = nearest.step
      if (reply === 'too_long') throw new ModelFailure('too_long', 'The request is too long for the model.')
      const calls = reply.calls.map((call) => ({
        id: `call_${++callCount}`,
        name: call.name,
        arguments: values.fillReply(call.arguments),
      }))
      return { ...reply, text: values.fillReply(reply.text), calls, latency_ms: 0 }
    }
    return { providers: ['openai', 'anthropic'], ask }
  }

  #question({ model, system, tools, messages }: ChatRequest, values: Placeholders): Question {
    const set = Object.fromEntries(tools.map((tool) => [tool.name, digest(tool)] as const).sort())
    this.#toolSets.set(digest(set), set)
    const prompt = digest(values.maskRequest(system))
    const texts = messages.map((message) => values.maskRequest(textOf(message)))
    const firstNew = messages.findLastIndex(({ role }) => role === 'assistant') + 1
    return {
      model,
      prompt,
      tools: digest(set),
      history: digest(texts.slice(0, firstNew)),
      input: texts.slice(firstNew),
    }
  }

  #changes(was: Question, now: Question): string[] {
    const changes: string[] = []
    if (was.model !== now.model) changes.push(`the model was ${was.model} and is ${now.model}`)
    if (was.prompt !== now.prompt) changes.push('the system prompt changed')
    if (was.tools !== now.tools) {
      const [before = {}, after = {}] = [this.#toolSets.get(was.tools), this.#toolSets.get(now.tools)]
      const names = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name])
      changes.push(`these tools changed: ${names.join(', ')}`)
    }
    if (was.history !== now.history) changes.push('the earlier steps differ')
    const [before, after] = [was.input.join('\n'), now.input.join('\n')]
    if (before !== after) {
      let same = 0
      while (before[same] === after[same]) same++
      const around = (text: string): string => `«${text.slice(Math.max(0, same - 40), same + 40).replace(/\s+/g, ' ')}»`
      const what = now.input[0]?.startsWith('user:') ? 'the task or a message' : "a tool's result"
      changes.push(`${what} changed from ${around(before)} to ${around(after)}`)
    }
    return changes
  }
}

function textOf(message: ChatMessage): string {
  if (message.role === 'user') return `user: ${message.text}`
  if (message.role === 'tool') return `${message.is_error ? 'error' : 'result'} of ${message.name}: ${message.text}`
  return [message.text, ...message.calls.map((call) => `${call.name} ${call.arguments}`)].join('\n')
}
