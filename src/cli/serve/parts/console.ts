import { addConsole } from '../../../http/console.ts'
import { meOperation } from '../../../identity/me.ts'
import { redeemSignInToken } from '../../../identity/sign-in-links.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

export async function consoleApi({ database }: Service): Promise<Part> {
  return { operations: [meOperation], extend: (app) => addConsole(app, (token) => redeemSignInToken(database, token)) }
}
