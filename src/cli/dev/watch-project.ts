import { once } from 'node:events'
import { relative, sep } from 'node:path'
import { watch } from 'chokidar'

/** An editor's save, or a checkout, is a burst of changes. */
const quietMs = 150

export interface ProjectWatcher {
  /** Calls `onChange` now, in its turn. */
  run(): Promise<void>
  close(): Promise<void>
}

/** Calls `onChange`, never twice at once, when code under `dir` changes: actions may import from outside actions/. */
export async function watchProject(dir: string, onChange: () => Promise<void>): Promise<ProjectWatcher> {
  const isSkipped = (name: string): boolean => name.startsWith('.') || name === 'node_modules'
  const watcher = watch(dir, {
    ignoreInitial: true,
    ignorePermissionErrors: true,
    ignored: (path, stats) =>
      relative(dir, path).split(sep).some(isSkipped) ||
      (!!stats?.isFile() && !/\.([cm]?[jt]s|json|ya?ml)$/i.test(path)),
  })
  let timer: NodeJS.Timeout | undefined
  let lastRun = Promise.resolve()
  const run = (): Promise<void> => {
    lastRun = lastRun.then(onChange)
    return lastRun
  }
  watcher.on('error', (error) => console.error(`Some changes may go unnoticed: ${(error as Error).message}`))
  watcher.on('all', (event) => {
    if (event.endsWith('Dir')) return
    clearTimeout(timer)
    timer = setTimeout(run, quietMs)
  })
  await once(watcher, 'ready').catch(() => {})
  return {
    run,
    async close() {
      await watcher.close()
      clearTimeout(timer)
    },
  }
}
