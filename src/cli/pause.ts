import { Command } from 'commander'
import { moveToCurrentVersion, pause, resume } from '../executions/pause.ts'
import { withDatabase } from './connect.ts'

export function pauseCommand(): Command {
  return new Command('pause').argument('[action]', 'only this action').action(async (action: string | undefined) => {
    await withDatabase((database) =>
      pause(database, action, (running) => console.log(`Waiting for ${running} running…`)),
    )
    console.log(`Paused ${action ?? 'all actions'}.`)
  })
}

export function resumeCommand(): Command {
  return new Command('resume')
    .argument('[action]', 'only this action')
    .option('--latest', "first move pending executions to their action's current version")
    .action((action: string | undefined, { latest }: { latest?: boolean }) =>
      withDatabase(async (database) => {
        if (latest) {
          const { moved, left_for_approval: left } = await moveToCurrentVersion(database, action)
          console.log(`Moved ${moved} pending to the current version.`)
          if (left > 0) console.log(`Left ${left} on the version that asked for approval. If one then fails, retry it.`)
        }
        const allPaused = await resume(database, action)
        console.log(
          allPaused ? 'All actions are still paused. `acta resume` lifts that.' : `Resumed ${action ?? 'all actions'}.`,
        )
      }),
    )
}
