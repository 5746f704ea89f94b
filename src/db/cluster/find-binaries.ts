import { UserError } from '../../base/user-error.ts'
import type { Account } from './account.ts'
import { cachedCondaBinaries, hasMicromamba, installCondaBinaries, newestMajor } from './conda-binaries.ts'
import { installLine, machineBinaries } from './machine-binaries.ts'

const oldestMajor = 15

export interface BinariesRequest {
  /** The version needed. Without it, any supported one will do. */
  major?: number
  account?: Account
  signal?: AbortSignal
  /** Told of a step that takes a while, or that went wrong and was done another way. */
  onNotice?: (message: string) => void
}

/** The folder that holds `postgres` and `initdb`: conda-forge's if it can be had, since that brings pgvector. */
export async function findBinaries({ major, account, signal, onNotice }: BinariesRequest = {}): Promise<string> {
  const condaMajor = major ?? newestMajor
  const cached = cachedCondaBinaries(condaMajor)
  if (cached) return cached

  const installed = await machineBinaries(account)
  const onMachine = installed.find((found) => (major ? found.major === major : found.major >= oldestMajor))
  // Data of an older version was made by the machine's server, and may need that server's extensions.
  if (onMachine && condaMajor !== newestMajor) return onMachine.binDir

  if (await hasMicromamba()) {
    onNotice?.(`Installing PostgreSQL ${condaMajor} from conda-forge. This happens once.`)
    try {
      return await installCondaBinaries(condaMajor, signal)
    } catch (error) {
      signal?.throwIfAborted()
      const { stderr, message } = error as Error & { stderr?: string }
      onNotice?.(`micromamba could not install PostgreSQL: ${(stderr || message).trim()}`)
    }
  }
  if (onMachine) return onMachine.binDir

  const needed = major ? `PostgreSQL ${major}, the version of this data,` : `PostgreSQL ${oldestMajor} or later`
  throw new UserError(`${needed} was not found. Set DATABASE_URL, or install it:\n\n  ${installLine(major)}`)
}
