import type { CallExpression, NewExpression, Node, TaggedTemplateExpression } from 'oxc-parser'
import type { Interpreter } from './interpreter.ts'
import * as known from './known-functions.ts'
import type { Scope } from './scope.ts'
import { placeGaps } from './sql-gaps.ts'
import { contents, derivedFrom, either, list, memberOf, placeholder, unknown, type Value } from './values.ts'

interface Call {
  node: CallExpression | NewExpression
  values: Value[]
  /** The source of each of `values`. */
  nodes: Node[]
}

export function evaluateCall(run: Interpreter, node: CallExpression | NewExpression, scope: Scope): Value {
  const member = node.callee.type === 'MemberExpression' ? node.callee : undefined
  const receiver = member ? run.evaluate(member.object, scope) : unknown
  const method = member && run.keyOf(member.property, member.computed, scope)
  const callee = member ? memberOf(receiver, method) : run.evaluate(node.callee, scope)
  const given = node.arguments.flatMap((argument) => run.itemsOf(argument, scope).map((value) => ({ value, argument })))
  const call = { node, values: given.map(({ value }) => value), nodes: given.map(({ argument }) => argument) }

  if (callee.kind === 'function') return run.invoke(callee, call.values)
  if (member && receiver.kind === 'placeholder') {
    if (method !== 'as')
      run.findings.misuse(receiver, member.object, known.visitsItems.test(`${method}`) ? 'loop' : 'compute')
    return unknown
  }
  const methodMisuse = known.methodArgumentMisuse(method)
  if (methodMisuse && call.values[0]) run.findings.misuse(call.values[0], call.nodes[0] as Node, methodMisuse)

  const result =
    callListMethod(run, receiver.kind === 'list' ? receiver.items : [derivedFrom([receiver])], `${method}`, call) ??
    (callee.kind === 'external' ? callExternal(run, callee.name, call) : undefined)
  if (result) return result
  invokeCallbacks(run, call.values)
  const builds = receiver.kind === 'sql' || (callee.kind === 'external' && known.buildsSql(callee.name))
  return resultOf([callee, ...call.values], builds && !known.endsBuilding.test(`${method}`))
}

function resultOf(values: Value[], isSql: boolean): Value {
  const derived = derivedFrom(values)
  return isSql && derived.kind === 'unknown' ? { kind: 'sql' } : derived
}

/** Code that cannot be followed is taken to call the functions that it is handed. */
function invokeCallbacks(run: Interpreter, values: Value[]): void {
  for (const value of values) if (value.kind === 'function') run.invokeFromOutside(value)
}

function callExternal(run: Interpreter, externalName: string, { node, values, nodes }: Call): Value | undefined {
  const name = `${node.type === 'NewExpression' ? 'new ' : ''}${externalName.replace(/^globalThis\./, '')}`
  const [first = unknown] = values
  const advice = known.frozenAdvice(name, values.length)
  if (advice) return { kind: 'frozen', origin: node, advice }

  const misuse = known.argumentMisuse(name)
  if (misuse) for (const [at, value] of values.entries()) run.findings.misuse(value, nodes[at] as Node, misuse)

  if (known.isDefineAction(name)) {
    run.definitions.add(first)
    return first
  }
  if (known.givesPlaceholder(name)) {
    invokeCallbacks(run, values)
    return placeholder
  }
  if (name === 'Object.freeze') return first
  if (name === 'Object.values' || name === 'Object.entries') {
    const fields = first.kind === 'object' ? [...first.fields.values()] : [memberOf(first, undefined)]
    return list(name === 'Object.values' ? fields : fields.map((field) => list([unknown, field])))
  }
  return undefined
}

/** A receiver that is not known to be a list is followed as a list of one item. */
function callListMethod(run: Interpreter, items: Value[], method: string, call: Call): Value | undefined {
  const [callback = unknown] = call.values
  if (method === 'push') {
    items.push(...call.values)
    return unknown
  }
  if (method === 'join') run.findings.misuse(either(items), call.node.callee, 'text')
  if (!known.visitsItems.test(method)) return undefined

  const isBoolean = callback.kind === 'external' && callback.name === 'Boolean'
  // An empty list may have been filled out of sight.
  const results = (items.length > 0 ? [...items] : [unknown]).map((item) => {
    if (callback.kind !== 'function') return isBoolean ? item : unknown
    return run.invoke(callback, method === 'reduce' ? [unknown, item] : [item])
  })
  if (known.testsItems.test(method)) for (const result of results) run.test(result, call.node, 'branch')
  if (method === 'forEach') run.unusedSql.leave(list(results), call.node)
  if (method === 'filter') return list([...items])
  return method === 'map' ? list(results) : derivedFrom(results)
}

export function evaluateTag(run: Interpreter, { tag, quasi }: TaggedTemplateExpression, scope: Scope): Value {
  const tagValue = run.evaluate(tag, scope)
  const isSql = tagValue.kind === 'external' && known.isSqlTag(tagValue.name)
  const places = placeGaps(quasi.quasis.map(({ value }) => value.cooked ?? value.raw))
  const values = quasi.expressions.map((expression, at) => {
    const value = run.evaluate(expression, scope)
    const place = places[at] ?? 'code'
    if (!isSql) return value
    if (place !== 'code') for (const part of contents([value])) run.findings.misuse(part, expression, place)
    // Acta's tag has no use outside actions. Kysely's may serve an application's own queries.
    if (tagValue.name !== 'acta-server.sql') return value
    run.findings.frozen(value)
    return unknown
  })
  return resultOf(values, isSql && known.buildsSql(tagValue.name))
}
