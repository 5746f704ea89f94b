import { parseSync } from 'oxc-parser'
import { type Finding, Findings } from './findings.ts'
import { Interpreter } from './interpreter.ts'
import { Scope } from './scope.ts'
import { executeBlock } from './statements.ts'
import { contents, context, type Value } from './values.ts'

/**
 * Finds the code in an action file, or a helper module, that would silently go wrong because callbacks run once, at
 * deploy. A finding blocks the deploy, so whatever cannot be followed from this one file is left alone.
 */
export function inspectCallbacks(file: string, source: string): Finding[] {
  const findings = new Findings(source)
  const { program, errors } = parseSync(file, source, { preserveParens: false })
  for (const { labels, message } of errors) findings.add(labels[0] ?? program, message)
  if (errors.length > 0) return findings.list()

  const run = new Interpreter(findings)
  executeBlock(run, program.body, new Scope('function'), [])
  // Callbacks come after the module's own code, as at deploy. Functions that are left over may define more actions.
  for (;;) {
    for (const definition of run.definitions) inspectDefinition(run, definition)
    run.definitions.clear()
    const [next] = run.unvisited.values()
    if (!next) break
    run.invokeFromOutside(next)
  }
  run.unusedSql.report(findings)
  return findings.list()
}

function inspectDefinition(run: Interpreter, definition: Value): void {
  run.findings.frozen(definition)
  for (const part of contents([definition])) {
    if (part.kind === 'function') run.findings.frozen(run.invoke(part, [context()]))
  }
}
