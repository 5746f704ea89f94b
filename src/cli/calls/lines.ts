import { createReadStream } from 'node:fs'

/** The API's 4 MiB, less room for what a batch puts around an input. */
export const mostLineBytes = 4_190_000

export interface Line {
  number: number
  /** Missing where the line is too long to keep. */
  bytes: Buffer | undefined
}

/** The lines that are not blank. Unlike readline, it holds no endless line, and leaves bad UTF-8 to be refused. */
export async function* readLines(file: string): AsyncGenerator<Line> {
  let parts: Buffer[] = []
  let size = 0
  let number = 0
  function add(part: Buffer): void {
    size += part.length
    if (size <= mostLineBytes) parts.push(part)
  }
  function take(): Line | undefined {
    const bytes = size > mostLineBytes ? undefined : Buffer.concat(parts)
    parts = []
    size = 0
    number++
    return bytes?.toString().trim() === '' ? undefined : { number, bytes }
  }
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
    let start = 0
    for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n', start)) {
      add(chunk.subarray(start, end))
      start = end + 1
      const line = take()
      if (line) yield line
    }
    add(chunk.subarray(start))
  }
  const last = take()
  if (last) yield last
}
