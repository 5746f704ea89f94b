import { Command } from 'commander'

export function graphCommand(): Command {
  return new Command('graph')
    .description("print a project's state machines as Mermaid in Markdown, and flag steps that cannot be reached")
    .argument('[dir]', 'the project folder', '.')
    .action(async (dir: string) => {
      const [{ readStateMachines }, { drawStateMachines }] = await Promise.all([
        import('../actions/authoring/state-machines.ts'),
        import('../actions/authoring/mermaid.ts'),
      ])
      console.log(drawStateMachines(readStateMachines(dir)))
    })
}
