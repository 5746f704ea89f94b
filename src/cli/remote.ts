import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { UserError } from '../base/user-error.ts'

/** A running API, and the key to call it with. */
export interface Remote {
  /** Has no slash at its end. */
  url: string
  key: string
}

const defaultUrl = 'http://127.0.0.1:3000'

function savedByDev(name: 'url' | 'key'): string | undefined {
  const file = join('.acta', name)
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined
}

/** ACTA_URL and ACTA_KEY, or else those of `acta dev` in this folder. Its key is never sent to another server. */
export function readRemote(): Remote {
  const url = process.env.ACTA_URL || savedByDev('url') || defaultUrl
  const key = process.env.ACTA_KEY?.trim() || (url === savedByDev('url') && savedByDev('key'))
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new UserError(`ACTA_URL must be an http or https address, such as ${defaultUrl}.`)
  }
  if (!key) throw new UserError('ACTA_KEY is not set. Set it to an API key, or run this in the folder of acta dev.')
  if (!/^[!-~]+$/.test(key)) throw new UserError('ACTA_KEY holds a space or another character that no key has.')
  return { url: url.replace(/\/+$/, ''), key }
}
