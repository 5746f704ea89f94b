import * as fc from 'fast-check'
import { vi } from 'vitest'

const { FUZZ_FACTOR = '1', FUZZ_SEED = '1' } = process.env

vi.setConfig({ testTimeout: 60_000 * Number(FUZZ_FACTOR) })

export const check = (runs, property) =>
  fc.assert(property, { numRuns: runs * Number(FUZZ_FACTOR), seed: Number(FUZZ_SEED) })

export const joined = (pieces, maxLength = 8) =>
  fc.array(fc.constantFrom(...pieces), { maxLength }).map((chosen) => chosen.join(''))

/** What means something to SQL, PL/pgSQL, `format`, JSON, YAML or a replacement string. */
const marks = [
  ...`' '' " \\ \\' $ $$ $1 $& $acta$ $body$ $function$ \${ { } % %s -- /* */ ; : , . ? # ( ) [ ] E' é 😀 a 0`.split(
    ' ',
  ),
  ...[' ', '\n', '\r', '\t', '\u2028', '\u0001', 'null', 'end;', 'acta_input', 'constructor', '\\u0000'],
]

export const awkwardText = fc.oneof({ weight: 5, arbitrary: joined(marks) }, fc.string({ unit: 'grapheme' }))
