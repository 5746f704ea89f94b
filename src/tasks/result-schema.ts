import { createContext, Script } from 'node:vm'
import { type AST, RegExpParser, visitRegExpAST } from '@eslint-community/regexpp'
import { Ajv2020, type ValidateFunction } from 'ajv/dist/2020.js'
import { invalidInput } from '../base/errors.ts'
import type { JsonSchema } from '../base/json.ts'

const mostSchemaCharacters = 16_000
const mostCheckMs = 500
const options = { strict: false, logger: false, validateFormats: false, ownProperties: true } as const

const runWork = new Script('work()')
let sandbox: { work?: () => unknown } | undefined
let metaCheck: ValidateFunction | undefined

/** Only a script's timeout can interrupt a regular expression, or references that multiply. */
function withinTime<Result>(path: string, work: () => Result, mayRetry = true): Result {
  const before = process.cpuUsage()
  sandbox ??= createContext({})
  sandbox.work = work
  try {
    return runWork.runInContext(sandbox, { timeout: mostCheckMs })
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    const timedOut = code === 'ERR_SCRIPT_EXECUTION_TIMEOUT'
    // The timeout goes by the clock, so on a busy machine it can strike work that has hardly run.
    if (timedOut && mayRetry && process.cpuUsage(before).user / 1000 < mostCheckMs / 2)
      return withinTime(path, work, false)
    const isCostly = timedOut || error instanceof RangeError
    throw invalidInput([{ path, message: isCostly ? 'Checking it costs too much.' : message }])
  } finally {
    sandbox.work = undefined
  }
}

/** Refuses a repeated group that is nothing but repeats, as in `(a+)+`. The time limit stops subtler ones. */
function plainRegExp(source: string, flags: string): RegExp {
  const isAllRepeats = ({ elements }: AST.Alternative): boolean =>
    elements.every(({ type }) => type === 'Quantifier') &&
    elements.some((part) => part.type === 'Quantifier' && part.max > part.min && part.max > 1) &&
    elements.filter((part) => part.type === 'Quantifier' && part.min > 0).length <= 1
  visitRegExpAST(new RegExpParser().parsePattern(source, 0, source.length, { unicode: true }), {
    onQuantifierEnter({ max, element }) {
      if (max > 1 && 'alternatives' in element && element.alternatives.some(isAllRepeats)) {
        throw new Error(`The pattern ${source} repeats a repeat, which can take exponential time.`)
      }
    },
  })
  return new RegExp(source, flags)
}

/** An Ajv of its own, so that one caller's `$id` means nothing to another's. It never fetches a reference. */
function compile(schema: JsonSchema): ValidateFunction {
  const regExp = Object.assign((source: string, flags: string) => plainRegExp(source, flags), { code: 'regExp' })
  return new Ajv2020({ ...options, meta: false, validateSchema: false, inlineRefs: false, code: { regExp } }).compile(
    schema,
  )
}

/** `$async` would make every check seem to pass. */
function plain(schema: string): JsonSchema {
  const { $schema: _dialect, $async: _async, ...rest } = JSON.parse(schema)
  return rest
}

export function checkResultSchema(given: string): void {
  const path = 'result_schema'
  if (given.length > mostSchemaCharacters) {
    throw invalidInput([{ path, message: `It can have ${mostSchemaCharacters} characters.` }])
  }
  metaCheck ??= new Ajv2020(options).getSchema('https://json-schema.org/draft/2020-12/schema') as ValidateFunction
  const isSchema = metaCheck
  withinTime(path, () => {
    const schema = plain(given)
    if (!isSchema(schema)) {
      const [first] = isSchema.errors ?? []
      throw new Error(`It is not JSON Schema 2020-12: ${first?.instancePath} ${first?.message}.`)
    }
    // A reference that leads only to itself shows when it is run.
    compile(schema)(null)
  })
}

export function checkResult(schema: string, result: string): void {
  const value: unknown = JSON.parse(result)
  const errors = withinTime('result', () => {
    const fits = compile(plain(schema))
    return fits(value) ? undefined : fits.errors
  })
  if (!errors) return
  throw invalidInput(
    errors.slice(0, 10).map(({ instancePath, message }) => ({
      path: `result${instancePath.replaceAll('/', '.')}`,
      message: `It ${message}.`,
    })),
  )
}
