import { Ajv2020 } from 'ajv/dist/2020.js'
import { z } from 'zod'
import { codeFormats } from './code-formats.ts'
import { readPattern, type SchemaNode } from './schema-node.ts'

/** Megabytes of text can overflow a pattern's backtracking stack. That is the caller's bad input, not a fault here. */
class BoundedRegExp extends RegExp {
  override test(text: string): boolean {
    try {
      return super.test(text)
    } catch (error) {
      if (error instanceof RangeError) return false
      throw error
    }
  }
}

/** An Ajv that reads `root`, and any part of it, as Zod read the original. It stops at the first error. */
export function createAjv(root: SchemaNode): Ajv2020 {
  const regExp = (source: string): RegExp => new BoundedRegExp(readPattern(source, root))
  const ajv = new Ajv2020({
    // Meta such as `pg` are unknown keywords, and most formats are checked by the pattern beside them.
    strict: false,
    strictNumbers: true,
    logger: false,
    // Deploy wrote the schema. Compiling the meta-schema to check it would cost more than the schema itself.
    meta: false,
    validateSchema: false,
    // Or every object would seem to have a field named `constructor`.
    ownProperties: true,
    code: { regExp: Object.assign(regExp, { code: 'regExp' }) },
  })
  for (const [name, format] of Object.entries(codeFormats)) {
    // Zod trims a URL. Input is never changed, so one that needs trimming is refused.
    ajv.addFormat(name, (text: string) => format.safeParse(text).data === text)
  }
  // Ajv's own divides doubles, and finds that 19.99 is no multiple of 0.01.
  return ajv.removeKeyword('multipleOf').addKeyword({
    keyword: 'multipleOf',
    type: 'number',
    errors: false,
    validate: (step: number, value: number) => z.core.util.floatSafeRemainder(value, step) === 0,
  })
}
