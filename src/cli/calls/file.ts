import { createHash } from 'node:crypto'
import { stat } from 'node:fs/promises'
import { ActaError } from '../../base/errors.ts'
import { UserError } from '../../base/user-error.ts'
import { harmless, printJson } from '../print.ts'
import { withProgress } from '../progress.ts'
import { type Answer, type Call, sendBatch } from './batch.ts'
import { exitCodeOf, exitCodeOfRefusal, exitCodes } from './exit.ts'
import { readInput } from './input.ts'
import { type Line, mostLineBytes, readLines } from './lines.ts'
import { Run } from './run.ts'
import { ask } from './server.ts'

interface FileOptions {
  file: string
  action: string | undefined
  run: string | undefined
  json: boolean | undefined
  seconds: number
}

/** Bounds the memory that tells identical lines apart. */
const mostLines = 1_000_000
const batchLimit = { lines: 1000, bytes: 2_000_000 }
/** Short enough to notice a daily job that reuses its file's name. */
const sameWorkMs = 12 * 3600 * 1000

export async function callFile({ file, action, run: name, json, seconds }: FileOptions): Promise<number> {
  const { total, content } = await survey(file)
  // A wrong name or key is one error, and not one for each line.
  if (action !== undefined) await ask(`/actions/${encodeURIComponent(action)}`)
  const run = new Run(file, name, content)
  const doubtful: { line: number; reason: string }[] = []
  let hasNewCalls = false
  const counts = { success: 0, failed: 0, badInput: 0, unfinished: 0, replayed: 0 }

  function record(line: number, answer: Answer): void {
    const code = answer.status === 'refused' ? exitCodeOfRefusal(answer.error.code) : exitCodeOf(answer)
    counts[(['success', 'badInput', 'unfinished'] as const).find((kind) => exitCodes[kind] === code) ?? 'failed']++
    if (answer.status !== 'refused') {
      const reason = answer.replayed && name === undefined && !run.resumes && doubtAbout(answer.created_at, hasNewCalls)
      if (reason) doubtful.push({ line, reason })
      if (answer.replayed) counts.replayed++
      else hasNewCalls = true
    }
    if (json) printJson({ line, ...answer })
    else if (code !== exitCodes.success) {
      const what = answer.error ? `${answer.error.code}: ${answer.error.message}` : answer.status
      const id = 'execution_id' in answer ? ` (${answer.execution_id})` : ''
      // Takes the progress bar's place, which is drawn again below.
      console.error(`${process.stderr.isTTY ? '\r\x1b[K' : ''}${harmless(`line ${line}: ${what}${id}`)}`)
    }
  }

  async function send(read: { number: number; item: Call | Answer }[]): Promise<void> {
    const calls = read.flatMap(({ item }) => ('status' in item ? [] : item))
    const answers = (await sendBatch(calls, seconds)).values()
    for (const { number, item } of read) record(number, 'status' in item ? item : (answers.next().value as Answer))
  }

  try {
    await withProgress(
      'lines',
      async () => total,
      async (advance) => {
        // One at a time, so that calls are accepted in the file's order. The next is read meanwhile.
        let sending: Promise<void> | undefined
        try {
          for await (const lines of inBatches(readLines(file))) {
            const read = lines.map((line) => ({ number: line.number, item: callOf(line, action, run) }))
            await sending
            sending = send(read).then(() => advance(read.length))
            // Its failure is thrown where it is awaited.
            sending.catch(() => {})
          }
        } finally {
          await sending
        }
      },
    )
  } catch (error) {
    console.error(harmless(`Run ${run.name} stopped early. The same command takes it up, and repeats nothing.`))
    throw error
  }
  const { success, failed, badInput, unfinished, replayed } = counts
  const earlier = replayed > 0 ? ` Made before, and not repeated: ${replayed}.` : ''
  console.error(
    harmless(
      `Run ${run.name}: ${success} succeeded, ${failed} failed, ${badInput} invalid, ${unfinished} not finished.${earlier}`,
    ),
  )
  if (doubtful.length > 0) {
    for (const { line, reason } of doubtful) console.error(`line ${line}: ${reason}, and not repeated`)
    console.error(
      `If those lines are new work, put them alone in a file of another name. If not, add --run ${run.name}.`,
    )
    counts.failed += doubtful.length
    run.doubt()
  }
  const worst = (['badInput', 'failed', 'unfinished'] as const).find((kind) => counts[kind] > 0)
  if (!worst) run.complete()
  return exitCodes[worst ?? 'success']
}

/** A run that is taken up elsewhere finds its first lines made, and lately. Anything else may be another file's call. */
function doubtAbout(madeAt: string | Date, followsNewCall: boolean): string | undefined {
  if (Date.now() - new Date(madeAt).getTime() > sameWorkMs) return 'made over 12 hours ago'
  return followsNewCall ? 'made by an earlier file of this name' : undefined
}

async function survey(file: string): Promise<{ total: number; content: string }> {
  const content = createHash('sha256')
  let count = 0
  try {
    if (!(await stat(file)).isFile()) throw new Error('it is not a regular file')
    for await (const { number, bytes } of readLines(file)) {
      if (number === 1 && /^(fffe|feff)/.test(bytes?.toString('hex', 0, 2) ?? ''))
        throw new Error('it is UTF-16. Save it as UTF-8')
      content.update(`${bytes?.toString().trim()}\n`)
      if (++count > mostLines) throw new Error(`it has over ${mostLines} lines. Split it`)
    }
    if (count === 0) throw new Error('it is empty')
  } catch (error) {
    throw new UserError(`Cannot use ${file}: ${(error as Error).message}.`)
  }
  return { total: count, content: content.digest('base64url') }
}

async function* inBatches(lines: AsyncIterable<Line>): AsyncGenerator<Line[]> {
  let batch: Line[] = []
  let bytes = 0
  for await (const line of lines) {
    const size = line.bytes?.length ?? 0
    if (batch.length === batchLimit.lines || bytes + size > batchLimit.bytes) {
      yield batch
      batch = []
      bytes = 0
    }
    batch.push(line)
    bytes += size
  }
  yield batch
}

/** A line's call, or its refusal. */
function callOf({ bytes }: Line, named: string | undefined, run: Run): Call | Answer {
  try {
    if (!bytes) throw new ActaError('body_too_large', `The line is over ${mostLineBytes} bytes.`)
    const value = readInput(bytes)
    const { action, input = {}, ...others } = named === undefined ? value : { action: named, input: value }
    if (typeof action !== 'string' || Object.keys(others).length > 0) {
      throw new ActaError('invalid_input', 'Expected {"action", "input"} alone, since the command names no action.')
    }
    return { action, input, idempotency_key: run.keyFor(action, input) }
  } catch (error) {
    if (!(error instanceof ActaError)) throw error
    return { status: 'refused', action: named ?? '', error: { code: error.code, message: error.message } }
  }
}
