import { Command } from 'commander'

export function graphCommand(): Command {
  return new Command('graph').argument('[dir]', 'the project folder', '.').action(async (dir: string) => {
    const [{ readStateMachines }, { drawStateMachines }] = await Promise.all([
      import('../actions/authoring/state-machines.ts'),
      import('../actions/authoring/mermaid.ts'),
    ])
    console.log(drawStateMachines(readStateMachines(dir)))
  })
}
