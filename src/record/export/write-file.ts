import { randomUUID } from 'node:crypto'
import { rmSync } from 'node:fs'
import { open, realpath, rename, stat, writeFile } from 'node:fs/promises'

type Chunks = AsyncIterable<string | Uint8Array>

/** The file gets its name only once it is whole and on disk. Only its owner may read it. */
export async function writeWholeFile(path: string, chunks: Chunks): Promise<void> {
  const existing = await stat(path).catch(() => undefined)
  // A device or a named pipe must not be replaced.
  if (existing && !existing.isFile()) return writeFile(path, chunks)
  const target = existing ? await realpath(path) : path
  const partial = `${target}.${randomUUID().slice(0, 8)}.partial`
  const discard = (): void => rmSync(partial, { force: true })
  process.once('exit', discard)
  const file = await open(partial, 'wx', 0o600)
  try {
    await writeFile(file, chunks)
    await file.sync()
    await rename(partial, target)
  } finally {
    await file.close()
    discard()
    process.off('exit', discard)
  }
}
