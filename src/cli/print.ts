/** Prints rows as aligned columns, or as JSON for scripts. */
export function printRows(rows: object[], json: boolean | undefined): void {
  if (json) {
    console.log(JSON.stringify({ items: rows }))
    return
  }
  const [first] = rows
  if (!first) {
    console.log('None.')
    return
  }
  const lines = [
    Object.keys(first).map((name) => name.toUpperCase()),
    ...rows.map((row) => Object.values(row).map(cell)),
  ]
  const width = (column: number): number => lines.reduce((most, line) => Math.max(most, line[column]?.length ?? 0), 0)
  const widths = Object.keys(first).map((_, column) => width(column))
  for (const line of lines)
    console.log(
      line
        .map((text, column) => text.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
}

function cell(value: unknown): string {
  if (value === null) return '-'
  if (value instanceof Date) return value.toISOString()
  if (Array.isArray(value)) return value.join(',')
  return typeof value === 'object' ? JSON.stringify(value) : String(value)
}
