import { compareNumber, isNumber, parse, stringify } from 'lossless-json'

/** A JSON number that a double cannot hold. */
export class ExactNumber {
  readonly digits: string

  constructor(digits: string) {
    this.digits = digits
  }

  /** Stops arithmetic, which would round it. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return this.digits
    throw new RangeError(`A double cannot hold ${this.digits}. Read its digits instead.`)
  }

  /** Stops JSON.stringify, which has no way to write it exactly. */
  toJSON(): never {
    throw new InexactError('This value holds a number that only stringifyJson can write exactly.')
  }
}

class InexactError extends Error {}

/** A double holds every decimal of up to 15 digits within 1e±99. Text with no other number takes the native parser. */
export const mayHoldInexactNumber = /(?:^|[\s:,[])-?(?:[\d.]{16}|[\d.]+[eE][+-]?\d{3})/

/**
 * Whether `digits` is a JSON number that keeps its value when read as a double and written again.
 * lossless-json's `isSafeNumber` is narrower: it refuses everything above 2^53, such as a stored schema's bounds.
 */
export function fitsDouble(digits: string): boolean {
  const double = Number(digits)
  return isNumber(digits) && Number.isFinite(double) && compareNumber(digits, String(double)) === 0
}

/** Like JSON.parse, but a number that a double would change becomes an `ExactNumber`. */
export function parseJson(text: string): unknown {
  if (!mayHoldInexactNumber.test(text)) return JSON.parse(text)
  return parse(text, null, {
    parseNumber: (digits) => (fitsDouble(digits) ? Number(digits) : new ExactNumber(digits)),
    // A `json` column may repeat a key. The last one wins, as in JSON.parse and jsonb.
    onDuplicateKey: ({ newValue }) => newValue,
  })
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

/** Whether it is a JSON object. An `ExactNumber` is an object only to JavaScript. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber)
}
