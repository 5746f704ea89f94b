import type { Node } from 'oxc-parser'
import type { Interpreter } from './interpreter.ts'
import type { Scope } from './scope.ts'
import { either, list, memberOf, unknown, type Value } from './values.ts'

type Bind = (name: string, value: Value) => void

/** Takes `value` apart as a declaration, a parameter or an assignment does, and hands each name to `bind`. */
export function destructure(run: Interpreter, pattern: Node, value: Value, scope: Scope, bind: Bind): void {
  const into = (inner: Node, part: Value): void => destructure(run, inner, part, scope, bind)
  switch (pattern.type) {
    case 'Identifier':
      bind(pattern.name, value)
      break
    case 'AssignmentPattern': {
      const fallback = run.evaluate(pattern.right, scope)
      into(pattern.left, value.kind === 'unknown' ? either([value, fallback]) : value)
      break
    }
    case 'ObjectPattern':
      for (const property of pattern.properties) {
        if (property.type === 'RestElement') {
          into(property.argument, value)
          continue
        }
        // A default for a field of the author's own object only asks whether the field was passed.
        if (property.value.type === 'AssignmentPattern') run.findings.misuse(value, property.key, 'fallback')
        into(property.value, memberOf(value, run.keyOf(property.key, property.computed, scope)))
      }
      break
    case 'ArrayPattern':
      run.findings.misuse(value, pattern, 'loop')
      for (const [at, element] of pattern.elements.entries()) {
        const rest = value.kind === 'list' ? list(value.items.slice(at)) : unknown
        if (element?.type === 'RestElement') into(element.argument, rest)
        else if (element) into(element, memberOf(value, `${at}`))
      }
      break
    case 'MemberExpression': {
      const object = run.evaluate(pattern.object, scope)
      const key = run.keyOf(pattern.property, pattern.computed, scope)
      // The assignment may sit in a branch, so code may fairly test whether it happened.
      if (object.kind === 'object' && key) object.fields.set(key, either([memberOf(object, key), value]))
    }
  }
}
