import { type Misuse, useClock, useRandom, useRandomId } from './advice.ts'

// Names are those of `external` values: a global, or a module and what is imported from it.

const alwaysFrozen: [RegExp, string][] = [
  [/^(Date|Date\.now|(perf_hooks\.)?performance\.now|process\.hrtime(\.bigint)?|Temporal\.Now\.\w+)$/, useClock],
  [/^luxon\.DateTime\.now$/, useClock],
  [/^(Math\.random|crypto\.(webcrypto\.)?(randomBytes|randomInt|getRandomValues))$/, useRandom],
  [/^(crypto\.(webcrypto\.)?)?randomUUID(v7)?$|^uuid(\.v[1467]|v[47])?$|^uuidv7\.uuidv[47]$/, useRandomId],
  [/^nanoid(\/non-secure)?(\.(nanoid|customAlphabet))?$|^ulidx?(\.(ulid|monotonicFactory))?$/, useRandomId],
  [/^(cuid|@paralleldrive\/cuid2\.createId)$/, useRandomId],
]
const nowUnlessGivenATime = /^(new Date|(dayjs|moment)(\.utc)?|luxon\.DateTime\.(utc|local))$/

/** The right form, if this call's result depends on the clock or on chance. */
export function frozenAdvice(name: string, argumentCount: number): string | undefined {
  if (argumentCount === 0 && nowUnlessGivenATime.test(name)) return useClock
  return alwaysFrozen.find(([pattern]) => pattern.test(name))?.[1]
}

const needValues: [RegExp, Misuse][] = [
  [/^(Boolean|Array\.isArray|Object\.(is|hasOwn)|assert(\.\w+)?)$/, 'branch'],
  [/^(String|JSON\.stringify|encodeURI(Component)?)$/, 'text'],
  [/^(Number(\.\w+)?|BigInt|parse(Int|Float)|is(NaN|Finite)|Math\.\w+|JSON\.parse|new Date|Date\.\w+)$/, 'compute'],
  [/^(new )?Temporal\./, 'compute'],
  [/^(Array\.from|new (Set|Map))$|(^|\.)sql\.join$/, 'loop'],
  [/(^|\.)sql\.(raw|ref|id|table)$/, 'name'],
]

/** How it is wrong to hand this function a placeholder, if it is. */
export function argumentMisuse(name: string): Misuse | undefined {
  return needValues.find(([pattern]) => pattern.test(name))?.[1]
}

/** The same for a method of any object. Of these, Kysely's builders have only `$if`. */
export function methodArgumentMisuse(method: string | undefined): Misuse | undefined {
  if (method === '$if') return 'branch'
  return /^(includes|has|get|indexOf|test|startsWith|endsWith)$/.test(method ?? '') ? 'lookUp' : undefined
}

export const isSqlTag = (name: string): boolean => /(^|\.)sql$/.test(name)
/** Another library's tag of that name may well run its statement. */
export const buildsSql = (name: string): boolean => /^((acta-server|kysely)\.sql(\.\w+)?|#db\..+)$/.test(name)
/** Of a builder's methods, those that may do more than give another builder. */
export const endsBuilding = /^(execute\w*|stream|explain|compile|toOperationNode|\$call)$/
export const isDefineAction = (name: string): boolean => /(^|\.)defineAction$/.test(name)
export const givesPlaceholder = (name: string): boolean => /^#step\.(one|maybe|many|if|enqueue|send)$/.test(name)

/** Array methods that call back with each item. Those in `testsItems` branch on what they get back. */
export const visitsItems = /^(map|flatMap|forEach|filter|find|findLast|findIndex|some|every|reduce)$/
export const testsItems = /^(filter|find\w*|some|every)$/
