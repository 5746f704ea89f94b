import { compareNumber } from 'lossless-json'
import { ExactNumber, parseJson, stringifyJson } from '../base/json.ts'
import type { ToolCall } from '../models/chat.ts'
import type { Expectation, ExpectedCall } from './suite.ts'

export interface Outcome {
  status: string
  result: unknown
  error: { code: string } | null
  calls: ToolCall[]
  /** What each of the expectation's queries gave. */
  rows: unknown[][]
}

/** How the outcome falls short. A trial passes if it does in no way. */
export function judge(expected: Expectation, { status, result, error, calls, rows }: Outcome): string[] {
  const faults: string[] = []
  if (status !== expected.status) {
    faults.push(`The status is ${status}${error ? ` (${error.code})` : ''}, not ${expected.status}.`)
  }
  if (expected.result !== undefined && !matches(expected.result, result, 'partly')) {
    faults.push(`The result is ${brief(result)}, not ${brief(expected.result)}.`)
  }
  const resultText = typeof result === 'string' ? result : stringifyJson(result ?? '')
  if (expected.result_contains && !resultText.toLowerCase().includes(expected.result_contains.toLowerCase())) {
    faults.push(`The result ${brief(result)} does not contain ${brief(expected.result_contains)}.`)
  }
  const unmet = unmetInAnyOrder(expected.calls, calls)
  for (const call of unmet) {
    const near = calls.find(({ name }) => name === call.name)
    faults.push(`No call matches ${label(call)}.${near ? ` One had ${brief(argumentsOf(near))}.` : ''}`)
  }
  if (unmet.length === 0 && expected.ordered && !areInOrder(expected.calls, calls)) {
    faults.push(`The calls came in another order: ${calls.map(({ name }) => name).join(', ')}.`)
  }
  for (const call of expected.forbidden) {
    if (calls.some((made) => isCall(call, made))) faults.push(`It made the forbidden call ${label(call)}.`)
  }
  for (const [index, check] of expected.data.entries()) {
    if (matches(check.rows, rows[index], 'wholly')) continue
    faults.push(`The query data.${index} gave ${brief(rows[index])}, not ${brief(check.rows)}.`)
  }
  return faults
}

const isNumeric = (value: unknown): boolean => typeof value === 'number' || value instanceof ExactNumber
const isContainer = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null

/** Partly, an object may have more fields than expected. A list never has more members. */
function matches(expected: unknown, actual: unknown, how: 'partly' | 'wholly'): boolean {
  if (isNumeric(expected) || isNumeric(actual)) {
    return isNumeric(expected) && isNumeric(actual) && compareNumber(String(expected), String(actual)) === 0
  }
  if (!isContainer(expected) || !isContainer(actual)) return expected === actual
  if (Array.isArray(expected) !== Array.isArray(actual)) return false
  const keys = Object.keys(expected)
  if ((how === 'wholly' || Array.isArray(expected)) && keys.length !== Object.keys(actual).length) return false
  return keys.every((key) => Object.hasOwn(actual, key) && matches(expected[key], actual[key], how))
}

function argumentsOf(call: ToolCall): unknown {
  try {
    return parseJson(call.arguments)
  } catch {
    return call.arguments
  }
}

function isCall(expected: ExpectedCall, made: ToolCall): boolean {
  if (expected.name !== made.name) return false
  return Object.keys(expected.arguments).length === 0 || matches(expected.arguments, argumentsOf(made), 'partly')
}

function areInOrder(expected: ExpectedCall[], calls: ToolCall[]): boolean {
  const waiting = [...expected]
  for (const made of calls) if (waiting[0] && isCall(waiting[0], made)) waiting.shift()
  return waiting.length === 0
}

/** A call meets one expectation at most. A loose expectation gives up its call to a stricter one, if it has another. */
function unmetInAnyOrder(expected: ExpectedCall[], calls: ToolCall[]): ExpectedCall[] {
  const holders = new Map<number, ExpectedCall>()
  const place = (wanted: ExpectedCall, tried: Set<number>): boolean =>
    calls.some((made, index) => {
      if (tried.has(index) || !isCall(wanted, made)) return false
      const holder = holders.get(index)
      tried.add(index)
      if (holder && !place(holder, tried)) return false
      holders.set(index, wanted)
      return true
    })
  return expected.filter((wanted) => !place(wanted, new Set()))
}

function label({ name, arguments: given }: ExpectedCall): string {
  return Object.keys(given).length > 0 ? `${name} ${brief(given)}` : name
}

function brief(value: unknown): string {
  const text = stringifyJson(value ?? null)
  return text.length > 300 ? `${text.slice(0, 300)}…` : text
}
