import { isSafeNumber, parse, stringify } from 'lossless-json'

export type JsonSchema = { [keyword: string]: unknown }

/** A JSON number that a double cannot hold. */
export class ExactNumber {
  readonly digits: string

  constructor(digits: string) {
    this.digits = digits
  }

  /** Stops JSON.stringify, which has no way to write it exactly. */
  toJSON(): never {
    throw new InexactError()
  }
}

class InexactError extends Error {}

/** A double holds every decimal of up to 15 digits within 1e±99. Text with no other number takes the native parser. */
const mayHoldInexactNumber = /(?:^|[\s:,[])-?(?:[\d.]{16}|[\d.]+[eE][+-]?\d{3})/

export function parseJson(text: string): unknown {
  if (!mayHoldInexactNumber.test(text)) return JSON.parse(text)
  return parse(text, null, (digits) => (isSafeNumber(digits) ? Number(digits) : new ExactNumber(digits)))
}

export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value)
  } catch (error) {
    if (!(error instanceof InexactError)) throw error
    const exact = {
      test: (item: unknown) => item instanceof ExactNumber,
      stringify: (item: unknown) => (item as ExactNumber).digits,
    }
    return stringify(value, null, undefined, [exact]) as string
  }
}
