import { Command } from 'commander'

export function workerCommand(): Command {
  return new Command('worker')
    .description('run the executions that are queued in DATABASE_URL')
    .action(async () => (await import('./serve/serve-worker.ts')).serveWorker())
}
