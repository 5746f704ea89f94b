import { UserError } from '../../base/user-error.ts'
import type { Privilege } from '../language/define-action.ts'
import type { Definition } from '../language/definition.ts'
import type { Privileges } from './privileges.ts'

const grantPattern = /^\s*(?:grant\s+)?(.+?)\s+on\s+(?:(?:table|sequence|function|procedure|routine)\s+)?(.+?)\s*$/is
const known: readonly string[] = ['select', 'insert', 'update', 'delete', 'usage', 'execute'] satisfies Privilege[]

/** Grants what an action's `grants` name: the needs of triggers and functions, which no statement shows. */
export async function applyOwnGrants({ grants }: Definition, privileges: Privileges): Promise<void> {
  const entries = Array.isArray(grants) ? grants.map(parseGrant) : Object.entries(grants)
  for (const [name, wanted] of entries) {
    for (const word of [wanted].flat().flatMap((list) => list.split(','))) {
      const privilege = word.trim().toLowerCase()
      if (!known.includes(privilege)) throw new UserError(`"${privilege}" is not one of ${known.join(', ')}.`)
      if (!(await allow(name, privilege as Privilege, privileges))) {
        throw new UserError(`"${name}" does not exist. Check the name, or create it before deploying.`)
      }
    }
  }
}

function parseGrant(text: string): [string, string] {
  const [, wanted, name] = grantPattern.exec(text) ?? []
  if (wanted && name) return [name, wanted]
  throw new UserError(`"${text}" is no grant. Write it like 'insert on audit_log'.`)
}

async function allow(name: string, privilege: Privilege, privileges: Privileges): Promise<boolean> {
  if (privilege !== 'execute') return Boolean(await privileges.allowRelation(name, privilege))
  const parts = name.replace(/\(.*/s, '').split('.')
  return (await privileges.allowFunction(parts.at(-1) as string, parts.at(-2))).length > 0
}
