import { Command } from 'commander'

export function workerCommand(): Command {
  return new Command('worker').action(async () => (await import('./serve/serve-worker.ts')).serveWorker())
}
