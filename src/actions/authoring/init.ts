import { existsSync } from 'node:fs'
import { mkdir, realpath, writeFile } from 'node:fs/promises'
import { dirname, join, relative, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { UserError } from '../../base/user-error.ts'

const schema = `-- acta dev runs this once, on its first start.
create table accounts (
  id bigint generated always as identity primary key,
  holder text not null,
  balance numeric(12, 2) not null
);

insert into accounts (holder, balance) values ('Example account', 1000);
`

const action = `import { defineAction, sql, z } from 'acta-server'

export default defineAction({
  name: 'withdraw',
  description: 'Take money from an account.',
  input: z
    .object({ account_id: z.int(), amount: z.number().positive().multipleOf(0.01) })
    .meta({ examples: [{ account_id: 1, amount: 10 }] }),

  preconditions: ({ input }) => ({
    covered: {
      holds: sql\`select balance >= \${input.amount} from accounts where id = \${input.account_id}\`,
      message: 'There is no such account, or its balance is too low.',
    },
  }),

  effect: ({ input, step }) =>
    step.one(sql<{ balance: number }>\`
      update accounts set balance = balance - \${input.amount} where id = \${input.account_id} returning balance\`),
})
`

interface Outcome {
  file: string
  created: boolean
}

/** Creates the files that `dir` lacks. */
export async function initProject(dir: string): Promise<Outcome[]> {
  // The sample's two files need each other, and would break a project that has a schema or actions of its own.
  const own = ['schema.sql', 'actions'].filter((file) => existsSync(join(dir, file)))
  const outcomes = own.map((file) => ({ file, created: false }))
  try {
    await mkdir(join(dir, 'actions'), { recursive: true })
    const files = {
      ...(own.length === 0 && { 'schema.sql': schema, 'actions/withdraw.ts': action }),
      'tsconfig.json': tsconfig(await realpath(dir)),
      '.gitignore': '.acta/\n.env\nnode_modules/\n',
    }
    for (const [file, text] of Object.entries(files)) {
      outcomes.push({ file, created: await create(join(dir, file), text) })
    }
  } catch (error) {
    throw new UserError(`Cannot create a project in ${dir}: ${(error as Error).message}`)
  }
  return outcomes
}

async function create(path: string, text: string): Promise<boolean> {
  try {
    await writeFile(path, text, { flag: 'wx' })
    return true
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false
    throw error
  }
}

/** Points the editor at the modules that deploy supplies, so the project has nothing to install. */
function tsconfig(dir: string): string {
  const typesOf = (name: string): string[] => {
    const folder = dirname(fileURLToPath(import.meta.resolve(name)))
    return [`./${relative(dir, join(folder, 'index.d.ts')).replaceAll(sep, '/')}`.replace(/^\.\/(?=\.\.\/)/, '')]
  }
  // A project that has installed Acta finds it without a path, which an upgrade could leave stale.
  const installed = existsSync(join(dir, 'node_modules', 'acta-server'))
  const modules = [...(installed ? [] : ['acta-server', 'acta-server/client', 'acta-server/testing']), 'kysely', 'zod']
  const compilerOptions = {
    target: 'ESNext',
    module: 'preserve',
    strict: true,
    noEmit: true,
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    paths: Object.fromEntries(modules.map((name) => [name, typesOf(name)])),
  }
  return `${JSON.stringify({ compilerOptions }, null, 2)}\n`
}
