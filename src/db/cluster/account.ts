import { execFile } from 'node:child_process'
import { stat } from 'node:fs/promises'
import { promisify } from 'node:util'
import { UserError } from '../../base/user-error.ts'

const run = promisify(execFile)

export interface Account {
  uid: number
  gid: number
}

export const isRoot = (): boolean => process.getuid?.() === 0

/**
 * PostgreSQL refuses to run as root, so root runs it as the owner of the existing `home`, else as `postgres` or
 * `nobody`. Anyone else runs it as themselves, and gets no account.
 */
export async function serverAccount(home: string): Promise<Account | undefined> {
  if (!isRoot()) return undefined
  const owner = await stat(home).catch(() => undefined)
  if (owner && owner.uid !== 0) return { uid: owner.uid, gid: owner.gid }
  const account = (await lookUp('postgres')) ?? (await lookUp('nobody'))
  if (!account)
    throw new UserError('PostgreSQL does not run as root. Create a user named postgres, or set DATABASE_URL.')
  return account
}

async function lookUp(name: string): Promise<Account | undefined> {
  const id = async (flag: string): Promise<number> => Number((await run('id', [flag, name])).stdout)
  try {
    return { uid: await id('-u'), gid: await id('-g') }
  } catch {
    return undefined
  }
}
