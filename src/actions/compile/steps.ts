import type { Branch, IfStep, QueryStep, Step } from '../language/program.ts'
import { type Block, type Code, code, print, raise, when, withStatement } from './code.ts'
import { at, type CheckedStatement, type Compiler } from './compiler.ts'
import { compileEnqueue } from './enqueue.ts'
import { compileRemember } from './remember.ts'
import { local, QueryResult, rowCount } from './results.ts'
import { capRows, checkReach, tallyCtes } from './row-limits.ts'
import { compileSend } from './send.ts'

export interface StepRules {
  maxRows: number
  /** Whether a preview lists these steps. */
  previewed?: boolean
}

export async function compileSteps(steps: Step[], compiler: Compiler, rules: StepRules): Promise<Block> {
  const block: Block = []
  for (const step of steps) {
    if (step.kind === 'if') block.push(...(await compileIf(step, compiler, rules)))
    else if (step.kind === 'enqueue' || step.kind === 'send' || step.kind === 'remember') {
      const compile = (): Promise<Block> =>
        step.kind === 'send'
          ? compileSend(step, compiler)
          : step.kind === 'remember'
            ? compileRemember(step, compiler)
            : compileEnqueue(step, compiler)
      block.push(...(await at(step.place, compile)), ...noteRows(rules, ['1']))
    } else block.push(...(await at(step.place, () => compileQuery(step, compiler, rules))))
  }
  return block
}

function noteRows({ previewed }: StepRules, count: Code, ...prelude: Block): Block {
  if (!previewed) return []
  const note = code`acta_result.step_rows := array_append(acta_result.step_rows, ${count}::bigint);`
  return when(code`acta_mode = 'preview'`, ...prelude, note)
}

async function compileIf(step: IfStep, compiler: Compiler, rules: StepRules): Promise<Block> {
  const { scope } = compiler
  const condition = await at(step.place, () => compiler.condition(step.condition))
  const taken = local(`acta_if${scope.conditions.size + 1}`, 'boolean', `(${step.place})`)
  scope.conditions.set(step, taken)
  const compileBranch = async (branch: Branch): Promise<Block> => {
    scope.branches.push(branch)
    const block = await compileSteps(branch.steps, compiler, rules)
    scope.branches.pop()
    return block
  }
  const whenTrue = await compileBranch(step.whenTrue)
  const whenFalse = await compileBranch(step.whenFalse)
  return [
    ...condition.prelude,
    code`${taken} := ${condition.test} is true;`,
    code`if ${taken} then`,
    { indented: whenTrue },
    ...(whenFalse.length > 0 ? [code`else`, { indented: whenFalse }] : []),
    code`end if;`,
  ]
}

async function compileQuery(step: QueryStep, compiler: Compiler, rules: StepRules): Promise<Block> {
  const written = await compiler.statement(step.statement)
  await checkReach(step, written, compiler)
  const statement = { ...written, sql: await tallyCtes(written, compiler) }
  const { run, count, fetchCount } =
    step.kind === 'run' ? discardRows(statement) : await keepRows(step, statement, compiler)
  const isCapped = statement.altersRows || statement.upserts || statement.alteringCtes.length > 0
  // The count is fetched only for a cap or a preview.
  const [always, inPreview] = isCapped ? [fetchCount, []] : [[], fetchCount]
  return [
    ...capRows(step, statement, rules.maxRows, [...run, ...always], count),
    ...(step.internal ? [] : noteRows(rules, count, ...inPreview)),
  ]
}

/** `count` is the statement's number of rows, valid once `fetchCount` has followed `run`. */
interface CountedRun {
  run: Block
  fetchCount: Block
  count: Code
}

const getRowCount = code`get diagnostics ${rowCount} = row_count;`
const countRow = code`${rowCount} := ${rowCount} + 1;`

async function keepRows(step: QueryStep, statement: CheckedStatement, compiler: Compiler): Promise<CountedRun> {
  const { scope } = compiler
  if (statement.kind === 'utility' || (statement.columns.length === 0 && step.kind === 'many')) {
    throw withStatement('This gives no rows. Add a returning clause, or use step.run().', statement.sql)
  }
  const result = new QueryResult(scope.queries.size + 1, step, statement.columns)
  const block =
    step.kind === 'many'
      ? collectRows(statement, result)
      : [...readRow(statement, result), ...(await judgeCount(step, statement, compiler))]
  scope.queries.set(step, { result, branch: scope.branches.at(-1) })
  const count = step.kind === 'many' ? code`jsonb_array_length(${result.json})` : [rowCount]
  return { run: [...block, { indented: result.after }], fetchCount: [], count }
}

const onlyReads = ({ kind, writes }: CheckedStatement): boolean => kind === 'select' && !writes

function discardRows(statement: CheckedStatement): CountedRun {
  const { sql, columns } = statement
  const reported = { fetchCount: [getRowCount], count: [rowCount] }
  if (onlyReads(statement)) return { run: [code`perform * from (${sql}) acta_rows;`], ...reported }
  if (statement.kind === 'utility' && columns.length === 0)
    return { run: [code`${sql};`], fetchCount: [], count: ['0'] }
  if (statement.kind === 'change' && columns.length === 0) return { run: [code`${sql};`], ...reported }
  const loop = code`for ${local('acta_unused', 'record')} in ${sql} loop ${countRow} end loop;`
  return { run: [code`${rowCount} := 0;`, loop], fetchCount: [], count: [rowCount] }
}

/** `into strict` would need a subtransaction to turn its error into the author's, so this counts the rows. */
function readRow(statement: CheckedStatement, { record }: QueryResult): Block {
  const { sql, columns, kind, atMostOneRow } = statement
  if (columns.length === 0 && kind === 'change') return [code`${sql};`, getRowCount]
  if (atMostOneRow && !print(sql).startsWith('(')) return [code`${sql} into ${record};`, getRowCount]
  return [
    code`${rowCount} := 0;`,
    code`for ${record} in ${sql} loop`,
    { indented: [countRow, code`exit when ${rowCount} > 1;`] },
    code`end loop;`,
  ]
}

async function judgeCount(step: QueryStep, statement: CheckedStatement, compiler: Compiler): Promise<Block> {
  const { code: authorCode, message } = step.options
  const fail = async (condition: Code, errorCode: string, found: string): Promise<Block> => {
    const text = await compiler.text(message, `A statement (${step.place}) matched ${found}.`)
    return when(condition, raise(authorCode ?? errorCode, text))
  }
  return [
    ...(step.kind === 'one' ? await fail(code`${rowCount} = 0`, 'no_row', 'no row') : []),
    ...(statement.atMostOneRow ? [] : await fail(code`${rowCount} > 1`, 'too_many_rows', 'more than one row')),
  ]
}

function collectRows(statement: CheckedStatement, result: QueryResult): Block {
  const { record, json } = result
  result.requireNames()
  if (onlyReads(statement)) {
    return [code`select coalesce(jsonb_agg(acta_rows.*), '[]') from (${statement.sql}) acta_rows into ${json};`]
  }
  // A statement that writes cannot be a subquery. Appending to an array is linear, and to jsonb quadratic.
  const rows = local('acta_list', 'jsonb[]')
  return [
    code`${rows} := '{}';`,
    code`for ${record} in ${statement.sql} loop`,
    { indented: [code`${rows} := array_append(${rows}, to_jsonb(${record}));`] },
    code`end loop;`,
    code`${json} := to_jsonb(${rows});`,
  ]
}
