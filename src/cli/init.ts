import { Command } from 'commander'

export function initCommand(): Command {
  return new Command('init').argument('[dir]', 'the project folder', '.').action(async (dir: string) => {
    const { initProject } = await import('../actions/authoring/init.ts')
    for (const { file, created } of await initProject(dir)) console.log(`${created ? 'created' : 'kept   '}  ${file}`)
    console.log(`Next, run acta dev${dir === '.' ? '' : ' in that folder'}.`)
  })
}
