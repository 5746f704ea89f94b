import { type Node, type ObjectExpression, visitorKeys } from 'oxc-parser'
import type { Misuse } from './advice.ts'
import { evaluateCall, evaluateTag } from './calls.ts'
import type { Findings } from './findings.ts'
import { guessArguments } from './guess-arguments.ts'
import { destructure } from './patterns.ts'
import { Scope } from './scope.ts'
import { executeBlock } from './statements.ts'
import { UnusedSql } from './unused-sql.ts'
import { type Closure, contents, derivedFrom, either, list, memberOf, unknown, type Value } from './values.ts'

const logicalMisuses: Record<string, Misuse> = { '&&': 'branch', '||': 'or', '??': 'fallback' }

/** Follows a module's code without running it, to see where placeholders and frozen values go. */
export class Interpreter {
  readonly findings: Findings
  /** What `defineAction` was given. */
  readonly definitions = new Set<Value>()
  /** Functions that have been made, and whose bodies have not been followed yet. */
  readonly unvisited = new Map<Node, Closure>()
  readonly unusedSql = new UnusedSql()
  readonly #visited = new Set<Node>()
  readonly #running = new Set<Node>()
  #inCallback = false

  constructor(findings: Findings) {
    this.findings = findings
  }

  invoke({ node, scope: outer }: Closure, given: Value[]): Value {
    this.unvisited.delete(node)
    if (!node.body || this.#running.has(node)) return unknown
    this.#visited.add(node)
    this.#running.add(node)
    const wasInCallback = this.#inCallback
    this.#inCallback ||= contents(given).some(({ kind }) => kind === 'placeholder')

    const scope = new Scope('function', outer)
    const declare = (name: string, value: Value): void => scope.declare(name, value)
    if (node.id) declare(node.id.name, { kind: 'function', node, scope: outer })
    node.params.forEach((parameter, at) => {
      const value = given[at] ?? unknown
      // A helper may fairly test whether it was given an optional argument.
      const isOptional = parameter.type === 'AssignmentPattern' || ('optional' in parameter && parameter.optional)
      if (parameter.type === 'RestElement') destructure(this, parameter.argument, list(given.slice(at)), scope, declare)
      else
        destructure(
          this,
          parameter,
          isOptional && value.kind === 'placeholder' ? either([value, unknown]) : value,
          scope,
          declare,
        )
    })
    const returned: Value[] = []
    if (node.body.type === 'BlockStatement') executeBlock(this, node.body.body, scope, returned)
    else returned.push(this.evaluate(node.body, scope))

    this.#inCallback = wasInCallback
    this.#running.delete(node)
    return either(returned)
  }

  invokeFromOutside(closure: Closure): void {
    this.invoke(closure, guessArguments(closure, this.findings.text(closure.node)))
  }

  evaluate(node: Node, scope: Scope): Value {
    const value = this.#evaluate(node, scope)
    if (value.kind !== 'frozen' || !this.#inCallback) return value
    this.findings.frozen(value, node)
    return unknown
  }

  /** Evaluates an expression whose truth decides something. */
  evaluateTest(node: Node, scope: Scope, misuse: Misuse = 'branch'): Value {
    if (node.type === 'LogicalExpression') {
      const sides = [node.left, node.right]
      return either(sides.map((side) => this.evaluateTest(side, scope, misuse)))
    }
    const value = this.evaluate(node, scope)
    this.test(value, node, misuse)
    return value
  }

  test(value: Value, node: Node, misuse: Misuse): void {
    if (value.kind === 'placeholder' && !value.mayBeAbsent) this.findings.misuse(value, node, misuse)
  }

  /** The name of a property, unless it is computed. */
  keyOf(key: Node, computed: boolean, scope: Scope): string | undefined {
    if (key.type === 'Literal') return String(key.value)
    if (key.type === 'Identifier' && !computed) return key.name
    this.#use(key, scope, 'lookUp')
    return undefined
  }

  /** What an argument or an array's element adds: itself, or what it spreads. */
  itemsOf(node: Node | null, scope: Scope): Value[] {
    if (node?.type !== 'SpreadElement') return [node ? this.evaluate(node, scope) : unknown]
    const spread = this.#use(node.argument, scope, 'loop')
    return spread.kind === 'list' ? spread.items : [derivedFrom([spread])]
  }

  #evaluate(node: Node, scope: Scope): Value {
    switch (node.type) {
      case 'Identifier': {
        const value = scope.get(node.name)
        this.unusedSql.read(value)
        return value
      }
      case 'MemberExpression':
        return memberOf(this.evaluate(node.object, scope), this.keyOf(node.property, node.computed, scope))
      case 'ChainExpression':
      case 'TSAsExpression':
      case 'TSSatisfiesExpression':
      case 'TSNonNullExpression':
      case 'TSTypeAssertion':
      case 'TSInstantiationExpression':
        return this.evaluate(node.expression, scope)
      case 'AwaitExpression':
        return this.evaluate(node.argument, scope)
      case 'ArrowFunctionExpression':
      case 'FunctionExpression':
      case 'FunctionDeclaration': {
        const closure: Closure = { kind: 'function', node, scope }
        if (!this.#visited.has(node)) this.unvisited.set(node, closure)
        return closure
      }
      case 'ObjectExpression':
        return this.#object(node, scope)
      case 'ArrayExpression':
        return list(node.elements.flatMap((element) => this.itemsOf(element, scope)))
      case 'CallExpression':
      case 'NewExpression':
        return evaluateCall(this, node, scope)
      case 'TaggedTemplateExpression':
        return evaluateTag(this, node, scope)
      case 'TemplateLiteral':
        return derivedFrom(node.expressions.map((expression) => this.#use(expression, scope, 'text')))
      case 'ConditionalExpression': {
        const test = this.evaluateTest(node.test, scope)
        const sides = [node.consequent, node.alternate].map((side) => this.evaluate(side, new Scope('branch', scope)))
        return test.kind === 'frozen' ? test : either(sides)
      }
      case 'LogicalExpression':
      case 'BinaryExpression':
        return this.#operate(node.operator, node.left, node.right, scope)
      case 'UnaryExpression':
        if (node.operator === 'void' || node.operator === 'delete')
          return derivedFrom([this.evaluate(node.argument, scope)])
        if (node.operator !== '!' && node.operator !== 'typeof')
          return derivedFrom([this.#use(node.argument, scope, 'compute')])
        return derivedFrom([this.evaluateTest(node.argument, scope)])
      case 'UpdateExpression':
        return derivedFrom([this.#use(node.argument, scope, 'compute')])
      case 'AssignmentExpression': {
        const operator = node.operator.slice(0, -1)
        const value = operator
          ? this.#operate(operator, node.left, node.right, scope)
          : this.evaluate(node.right, scope)
        destructure(this, node.left, value, scope, (name, part) => scope.assign(name, part))
        return value
      }
      default:
        if (!node.type.startsWith('TS')) for (const child of childrenOf(node)) this.evaluate(child, scope)
        return unknown
    }
  }

  #operate(operator: string, left: Node, right: Node, scope: Scope): Value {
    const logical = logicalMisuses[operator]
    if (logical)
      return either([this.evaluateTest(left, scope, logical), this.evaluate(right, new Scope('branch', scope))])
    const isIdentity = /^([!=]==?|instanceof|in)$/.test(operator)
    const misuse = /^[<>]=?$/.test(operator) ? 'compare' : operator === '+' ? 'add' : 'compute'
    return derivedFrom(
      [left, right].map((side) =>
        isIdentity ? this.evaluateTest(side, scope, 'compare') : this.#use(side, scope, misuse),
      ),
    )
  }

  /** Evaluates an expression whose value JavaScript needs there and then. */
  #use(node: Node, scope: Scope, misuse: Misuse): Value {
    const value = this.evaluate(node, scope)
    this.findings.misuse(value, node, misuse)
    return value
  }

  #object(node: ObjectExpression, scope: Scope): Value {
    const fields = new Map<string, Value>()
    for (const property of node.properties) {
      // A key that no code can name keeps the value in sight of `contents`.
      const unnamed = `\0${property.start}`
      if (property.type === 'Property') {
        const key = this.keyOf(property.key, property.computed, scope) ?? unnamed
        const value = this.evaluate(property.value, scope)
        fields.set(key, property.kind === 'init' ? value : unknown)
        continue
      }
      const spread = this.evaluate(property.argument, scope)
      if (spread.kind === 'object') for (const [key, value] of spread.fields) fields.set(key, value)
      else fields.set(unnamed, spread)
    }
    return { kind: 'object', fields }
  }
}

function childrenOf(node: Node): Node[] {
  const slots = node as unknown as Record<string, Node | (Node | null)[] | null>
  return (visitorKeys[node.type] ?? []).flatMap((key) => slots[key]).filter((child): child is Node => Boolean(child))
}
