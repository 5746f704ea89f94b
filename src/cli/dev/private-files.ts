import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { UserError } from '../../base/user-error.ts'

/** Creates `dir/.acta`, closed to other users and ignored by Git, and returns its path. */
export async function createPrivateFolder(dir: string): Promise<string> {
  const folder = join(dir, '.acta')
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 })
    await writeFile(join(folder, '.gitignore'), '*\n')
  } catch (error) {
    throw new UserError(`This user must be able to write to ${folder}: ${(error as Error).message}`)
  }
  return folder
}

export function writeSecret(path: string, secret: string): Promise<void> {
  return writeFile(path, `${secret}\n`, { mode: 0o600 })
}
