import { inspect } from 'node:util'
import { levels } from 'pino'

export interface LogEntry {
  level: number
  msg?: string
  [field: string]: unknown
}

const routineFields = new Set(['level', 'msg', 'time', 'pid', 'hostname', 'name'])

/** A line that is not pino's is shown as a warning. */
export function parseLogLine(line: string): LogEntry {
  try {
    const entry = JSON.parse(line) as LogEntry
    if (typeof entry.level === 'number') return entry
  } catch {}
  return { level: levels.values.warn as number, msg: line }
}

export function showLogEntry(source: string, entry: LogEntry, lowestLevel: string): void {
  if (entry.level < (levels.values[lowestLevel] ?? Infinity)) return
  const fields = Object.entries(entry)
    .filter(([field]) => !routineFields.has(field))
    .map(([field, value]) => `\n  ${field}: ${typeof value === 'string' ? value : inspect(value)}`)
  console.error(`[${source}] ${levels.labels[entry.level]}: ${entry.msg ?? ''}${fields.join('')}`)
}
