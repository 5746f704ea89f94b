import { sql } from 'kysely'
import { checkDestinationName } from '../../base/destination-name.ts'
import { UserError } from '../../base/user-error.ts'
import { parseEnqueueOptions, parseRememberOptions, parseSendOptions, parseStepOptions } from './definition.ts'
import { placeholder } from './placeholder.ts'
import type { Branch, EnqueueStep, IfStep, QueryStep, RememberStep, SendStep, Step } from './program.ts'
import { isSql, mapSql } from './values.ts'

/** Collects the steps that one callback takes. */
export class Recorder {
  readonly #part: string
  #steps: Step[] | undefined
  #count = 0

  constructor(part: string) {
    this.#part = part
  }

  readonly query = {
    one: (statement: unknown, options?: unknown): object => this.#query('one', statement, options),
    maybe: (statement: unknown, options?: unknown): object => this.#query('maybe', statement, options),
    many: (statement: unknown, options?: unknown): object => this.#query('many', statement, options),
  }

  readonly step = {
    ...this.query,
    // statements.forEach(step.run) passes an index.
    run: (statement: unknown, options?: unknown): void =>
      void this.#query('run', statement, typeof options === 'number' ? undefined : options),
    if: (condition: unknown, ...branches: unknown[]): object => this.#if(condition, branches),
    enqueue: (action: unknown, input: unknown = {}, options?: unknown): object => this.#enqueue(action, input, options),
    send: (destination: unknown, payload: unknown = {}, options?: unknown): object =>
      this.#send(destination, payload, options),
    remember: (content: unknown, options?: unknown): object => this.#remember(content, options),
  }

  /** With `settle`, SQL in the result is computed there and then, so that every later use sees one value. */
  record(callback: () => unknown, settle: boolean): Branch {
    const outer = this.#steps
    const steps: Step[] = []
    this.#steps = steps
    const returned = callback()
    const result = settle ? this.#settle(returned) : returned
    this.#steps = outer
    return { steps, result }
  }

  #settle(value: unknown): unknown {
    return mapSql(value, (expression) => {
      const step: QueryStep = {
        kind: 'one',
        place: `${this.#part}, result`,
        statement: sql`select ${placeholder('result', { kind: 'value', value: expression })} as value`,
        options: {},
        internal: true,
      }
      return (this.#add(step) as { value: object }).value
    })
  }

  #nextPlace(): string {
    return `${this.#part}, step ${++this.#count}`
  }

  #query(kind: QueryStep['kind'], statement: unknown, options: unknown): object {
    const place = this.#nextPlace()
    return this.#add({ kind, place, statement, options: parseStepOptions(place, kind, options) })
  }

  #if(condition: unknown, branches: unknown[]): object {
    const place = this.#nextPlace()
    const branch = (given: unknown): Branch => {
      if (isSql(given)) return this.record(() => this.step.run(given), false)
      if (typeof given === 'function') return this.record(given as () => unknown, true)
      throw new UserError(`${place}: step.if takes its branches as callbacks: step.if(condition, () => step.run(…)).`)
    }
    const whenTrue = branch(branches[0])
    const whenFalse = branch(branches.length > 1 ? branches[1] : () => undefined)
    return this.#add({ kind: 'if', place, condition, whenTrue, whenFalse } satisfies IfStep)
  }

  #enqueue(action: unknown, input: unknown, options: unknown): object {
    const place = this.#nextPlace()
    if (typeof action !== 'string') throw new UserError(`${place}: step.enqueue takes an action's name, as plain text.`)
    const variable = `acta_enqueued${this.#count}`
    return this.#addWithId({
      kind: 'enqueue',
      place,
      action,
      input,
      options: parseEnqueueOptions(place, options),
      variable,
    })
  }

  #send(destination: unknown, payload: unknown, options: unknown): object {
    const place = this.#nextPlace()
    checkDestinationName(destination, `${place}: `)
    const variable = `acta_sent${this.#count}`
    return this.#addWithId({
      kind: 'send',
      place,
      destination,
      payload,
      options: parseSendOptions(place, options),
      variable,
    })
  }

  #remember(content: unknown, given: unknown): object {
    const place = this.#nextPlace()
    const options = parseRememberOptions(place, given)
    return this.#addWithId({ kind: 'remember', place, content, options, variable: `acta_remembered${this.#count}` })
  }

  #addWithId(step: EnqueueStep | SendStep | RememberStep): object {
    this.#push(step)
    return placeholder(`(${step.place})`, { kind: 'argument', name: step.variable, type: 'uuid', initial: 'null' })
  }

  #add(step: QueryStep | IfStep): object {
    this.#push(step)
    return placeholder(`(${step.place})`, { kind: 'step', step })
  }

  #push(step: Step): void {
    if (!this.#steps) throw new UserError(`${step.place}: a step can be taken only while ${this.#part} runs.`)
    this.#steps.push(step)
  }
}
