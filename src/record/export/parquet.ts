import { ByteWriter, ParquetWriter } from 'hyparquet-writer'
import { stringifyJson } from '../../base/json.ts'
import type { ActaEvent } from '../../events/event.ts'
import type { Execution } from '../../executions/execution.ts'
import type { ExportRecord } from './record.ts'

const types = {
  text: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
  json: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
  integer: { type: 'INT32' },
  double: { type: 'DOUBLE' },
  time: {
    type: 'INT64',
    converted_type: 'TIMESTAMP_MICROS',
    logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MICROS' },
  },
} as const

type Field = keyof ExportRecord | Exclude<keyof Execution, 'replayed'> | keyof ActaEvent

/** Both kinds of record share one table. A column that a kind lacks is null. */
const fields: Record<Field, keyof typeof types> = {
  schema_version: 'integer',
  kind: 'text',
  tenant_id: 'text',
  created_at: 'time',
  trace_id: 'text',
  execution_id: 'text',
  action: 'text',
  key_id: 'text',

  action_version: 'integer',
  status: 'text',
  input: 'json',
  output: 'json',
  error: 'json',
  attempts: 'integer',
  attempt_errors: 'json',
  caller_id: 'text',
  state_key: 'text',
  origin: 'text',
  parent_id: 'text',
  batch_id: 'text',
  saga_id: 'text',
  approval: 'json',
  priority: 'integer',
  run_at: 'time',
  started_at: 'time',
  finished_at: 'time',

  event_id: 'text',
  type: 'text',
  agent_id: 'text',
  task_id: 'text',
  step: 'integer',
  step_type: 'text',
  trigger: 'json',
  reasoning: 'text',
  role: 'text',
  content: 'json',
  tool: 'text',
  tool_call_id: 'text',
  parameters: 'json',
  result: 'json',
  input_hash: 'text',
  model: 'text',
  tokens: 'integer',
  input_tokens: 'integer',
  output_tokens: 'integer',
  latency_ms: 'double',
  operation: 'text',
  data: 'json',
}

/** Those by which a reader can skip row groups. Statistics cost time, and stay in memory to the end. */
const searched = new Set(['kind', 'created_at', 'execution_id', 'event_id', 'action', 'status'])

const mostGroupRows = 5000
const mostGroupBytes = 2_000_000

/** From `acta.iso_time`, whose microseconds a Date would drop. */
const microseconds = (time: string): bigint => BigInt(Date.parse(time)) * 1000n + BigInt(time.slice(-4, -1))

function cell(value: unknown, type: keyof typeof types): unknown {
  if (value === null || value === undefined) return null
  if (type === 'json') return stringifyJson(value)
  return type === 'time' ? microseconds(value as string) : value
}

/** The bytes of one Parquet file, a row group at a time. */
export async function* toParquet(pages: AsyncIterable<ExportRecord[]>): AsyncGenerator<Uint8Array> {
  const columns = Object.entries(fields).map(([name, type]) => ({ name, type, data: [] as unknown[] }))
  const bytes = new ByteWriter()
  const file = new ParquetWriter({
    writer: bytes,
    schema: [
      { name: 'record', num_children: columns.length },
      ...columns.map(({ name, type }) => ({ name, repetition_type: 'OPTIONAL' as const, ...types[type] })),
    ],
  })
  const takeBytes = (): Uint8Array => {
    const written = bytes.getBytes().slice()
    bytes.index = 0
    return written
  }
  let rows = 0
  let size = 0
  const writeGroup = (): void => {
    const columnData = columns.map(({ name, data }) => ({
      name,
      data,
      offsetIndex: false,
      statistics: searched.has(name),
    }))
    file.write({ columnData, rowGroupSize: rows })
    for (const column of columns) column.data = []
    rows = size = 0
  }

  for await (const page of pages) {
    for (const { name, type, data } of columns) {
      for (const record of page) {
        const value = cell(record[name as keyof ExportRecord], type)
        if (typeof value === 'string') size += value.length
        data.push(value)
      }
    }
    rows += page.length
    if (rows < mostGroupRows && size < mostGroupBytes) continue
    writeGroup()
    yield takeBytes()
  }
  if (rows > 0) writeGroup()
  // Named only for the footer, since the writer would encode a JSON column itself, and round its numbers.
  for (const element of file.schema) if (fields[element.name as Field] === 'json') element.converted_type = 'JSON'
  file.finish()
  yield takeBytes()
}
