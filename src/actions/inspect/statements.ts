import type { Node, VariableDeclaration } from 'oxc-parser'
import type { Interpreter } from './interpreter.ts'
import { destructure } from './patterns.ts'
import { Scope } from './scope.ts'
import { derivedFrom, external, unknown, type Value } from './values.ts'

/** Follows a list of statements, every branch and each loop once, and adds what they return to `returned`. */
export function executeBlock(run: Interpreter, statements: Node[], scope: Scope, returned: Value[]): void {
  for (const statement of statements) hoist(run, statement, scope)
  for (const statement of statements) execute(run, statement, scope, returned)
}

function hoist(run: Interpreter, node: Node, scope: Scope): void {
  if (node.type === 'ExportNamedDeclaration' || node.type === 'ExportDefaultDeclaration') {
    if (node.declaration) hoist(run, node.declaration, scope)
  } else if (node.type === 'FunctionDeclaration' && node.id) {
    scope.declare(node.id.name, run.evaluate(node, scope))
  } else if ((node.type === 'ClassDeclaration' || node.type === 'TSEnumDeclaration') && node.id) {
    scope.declare(node.id.name, unknown)
  } else if (node.type === 'ImportDeclaration') {
    const module = node.source.value.replace(/^node:/, '')
    for (const specifier of node.specifiers) {
      const name = specifier.type === 'ImportSpecifier' ? run.keyOf(specifier.imported, false, scope) : 'default'
      scope.declare(specifier.local.name, external(name === 'default' ? module : `${module}.${name}`))
    }
  }
}

function execute(run: Interpreter, node: Node, scope: Scope, returned: Value[]): void {
  const branch = (body: Node | null, outer = scope): void => {
    if (body) executeBlock(run, [body], new Scope('branch', outer), returned)
  }
  switch (node.type) {
    case 'ImportDeclaration':
    case 'FunctionDeclaration':
      break
    case 'BlockStatement':
      executeBlock(run, node.body, new Scope('block', scope), returned)
      break
    case 'VariableDeclaration':
      declare(run, node, scope)
      break
    case 'ExportNamedDeclaration':
    case 'ExportDefaultDeclaration':
      if (node.declaration) execute(run, node.declaration, scope, returned)
      break
    case 'ReturnStatement':
      returned.push(node.argument ? run.evaluate(node.argument, scope) : unknown)
      break
    case 'IfStatement':
      run.evaluateTest(node.test, scope)
      branch(node.consequent)
      branch(node.alternate)
      break
    case 'SwitchStatement': {
      run.evaluateTest(node.discriminant, scope)
      for (const { test } of node.cases) if (test) run.evaluateTest(test, scope)
      const statements = node.cases.flatMap(({ consequent }) => consequent)
      executeBlock(run, statements, new Scope('branch', scope), returned)
      break
    }
    case 'WhileStatement':
    case 'DoWhileStatement':
    case 'ForStatement': {
      const loop = new Scope('block', scope)
      if (node.type === 'ForStatement' && node.init) execute(run, node.init, loop, returned)
      if (node.test) run.evaluateTest(node.test, loop)
      branch(node.body, loop)
      if (node.type === 'ForStatement') branch(node.update, loop)
      break
    }
    case 'ForOfStatement':
    case 'ForInStatement': {
      const over = run.evaluate(node.right, scope)
      run.findings.misuse(over, node.right, 'loop')
      const items = node.type === 'ForOfStatement' && over.kind === 'list' ? [...over.items] : []
      for (const item of items.length > 0 ? items : [derivedFrom([over])]) {
        const loop = new Scope('block', scope)
        if (node.left.type === 'VariableDeclaration') declare(run, node.left, loop, item)
        branch(node.body, loop)
      }
      break
    }
    case 'TryStatement':
      branch(node.block)
      if (node.handler) {
        const caught = new Scope('block', scope)
        const { param, body } = node.handler
        if (param) destructure(run, param, unknown, caught, (name, value) => caught.declare(name, value))
        branch(body, caught)
      }
      branch(node.finalizer)
      break
    case 'ExpressionStatement': {
      const value = run.evaluate(node.expression, scope)
      if (!assigns(node.expression)) run.unusedSql.leave(value, node.expression)
      break
    }
    case 'LabeledStatement':
      execute(run, node.body, scope, returned)
      break
    default:
      run.evaluate(node, scope)
  }
}

function declare(run: Interpreter, node: VariableDeclaration, scope: Scope, given: Value = unknown): void {
  const owner = node.kind === 'var' ? scope.enclosingFunction : scope
  for (const { id, init } of node.declarations) {
    const value = init ? run.evaluate(init, scope) : given
    destructure(run, id, value, scope, (name, part) => owner.declare(name, part))
    // Another file may read a module's constant, and a variable may be given another value first.
    if (init && node.kind === 'const' && id.type === 'Identifier' && !scope.isModule) run.unusedSql.leave(value, init)
  }
}

/** Also in `FLAG && (query = …)`. */
function assigns(node: Node): boolean {
  if (node.type === 'LogicalExpression') return assigns(node.right)
  if (node.type === 'ConditionalExpression') return assigns(node.consequent) || assigns(node.alternate)
  return node.type === 'AssignmentExpression'
}
