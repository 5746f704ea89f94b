import type { Recorder } from '../language/recorder.ts'
import type { BlockDocument, StepDocument } from './document-schema.ts'
import { Fault, type Path } from './fault.ts'
import { type Roots, toSql, toValue } from './references.ts'

const guards = ['allRows', 'scan']

/** What may stand beside each kind of step. */
const companions = {
  run: guards,
  one: ['name', 'code', 'message', ...guards],
  maybe: ['name', 'code', 'message', ...guards],
  many: ['name', ...guards],
  if: ['name', 'then', 'else'],
  enqueue: ['name', 'input', 'runAt', 'delayMs', 'priority', 'idempotencyKey'],
  send: ['name', 'payload', 'onReply', 'onFailure', 'context'],
  remember: ['name', 'projectId', 'visibility', 'kind', 'recordType', 'importance', 'source', 'metadata'],
}
type Kind = keyof typeof companions

function kindOf(step: StepDocument, path: Path, kinds: string[]): Kind {
  const kind = Object.keys(step).find((key) => kinds.includes(key)) as Kind | undefined
  if (!kind) throw new Fault(path, `a step needs one of ${kinds.join(', ')}.`)
  const stray = Object.keys(step).find((key) => key !== kind && !companions[kind].includes(key))
  if (stray) {
    throw new Fault([...path, stray], `this cannot stand beside "${kind}", which takes ${companions[kind].join(', ')}.`)
  }
  if (kind === 'if' && !step.then) throw new Fault(path, '"if" needs "then".')
  return kind
}

/** Takes a document's steps, as a callback would, and keeps the results of those that have a name. */
export class StepTaker {
  readonly named: Roots = {}
  /** In the order in which the compiler numbers them. */
  readonly paths: Path[] = []
  readonly #step: Recorder['step']
  readonly #roots: Roots

  /** References find the named steps under `root`. */
  constructor(step: Recorder['step'], roots: Roots, root: 'steps' | 'loaded') {
    this.#step = step
    this.#roots = { ...roots, [root]: this.named }
  }

  block(block: BlockDocument, path: Path): unknown {
    const { steps = [], result } = Array.isArray(block) ? { steps: block, result: undefined } : block
    const listPath = Array.isArray(block) ? path : [...path, 'steps']
    for (const [index, step] of steps.entries()) this.take(step, [...listPath, index])
    return toValue(result, this.#roots, [...path, 'result'])
  }

  take(step: StepDocument, path: Path): void {
    const kind = kindOf(step, path, Object.keys(this.#step))
    this.paths.push([...path, kind])
    const result = this.#call(kind, step, path)
    if (step.name === undefined) return
    if (Object.hasOwn(this.named, step.name)) throw new Fault([...path, 'name'], 'another step has this name.')
    this.named[step.name] = result
  }

  #call(kind: Kind, step: StepDocument, path: Path): unknown {
    const { name: _name, [kind]: given, ...rest } = step
    const take = this.#step[kind] as (...given: unknown[]) => unknown
    if (kind === 'remember') return take(toValue(given, this.#roots, [...path, kind]), toValue(rest, this.#roots, path))
    if (kind === 'enqueue' || kind === 'send') {
      const { [kind === 'send' ? 'payload' : 'input']: value, ...options } = toValue(rest, this.#roots, path) as Roots
      return take(given, value, options)
    }
    const statement = toSql(given as string | boolean, this.#roots, [...path, kind])
    if (kind !== 'if') return take(statement, toValue(rest, this.#roots, path))
    const branch = (key: 'then' | 'else') => (): unknown => this.block(step[key] ?? [], [...path, key])
    return take(statement, branch('then'), branch('else'))
  }
}
