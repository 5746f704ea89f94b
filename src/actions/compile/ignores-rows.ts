import type { Node } from 'libpg-query'

const textOf = (node: Node | undefined): string =>
  JSON.stringify(node ?? null, (key, value) => (key === 'location' ? undefined : value))

/** Whether a where clause plainly takes all rows alike. It catches slips, and cannot catch every tautology. */
export function ignoresRows(clause: Node): boolean {
  if ('BoolExpr' in clause) {
    const { boolop, args = [] } = clause.BoolExpr
    if (boolop === 'AND_EXPR') return args.every(ignoresRows)
    // `${input.id} is null or id = ${input.id}` is an optional filter, and `false or …` begins a built list.
    const alwaysHolds = (arg: Node): boolean => ignoresRows(arg) && !textOf(arg).includes('"ParamRef"')
    if (boolop === 'OR_EXPR' && args.some(alwaysHolds)) return true
  }
  // The parser leaves out a value that is false.
  if ('A_Const' in clause && clause.A_Const.boolval) return clause.A_Const.boolval.boolval === true
  if ('A_Expr' in clause && textOf(clause.A_Expr.lexpr) === textOf(clause.A_Expr.rexpr)) return true
  return !textOf(clause).includes('"ColumnRef"')
}
