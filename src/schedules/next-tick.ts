import { Cron } from 'croner'
import { invalidInput } from '../base/errors.ts'

export interface Timing {
  cron: string
  timezone: string
}

/** The first tick after the given time, which must come from the database. Throws `invalid_input` if there is none. */
export function nextTick({ cron, timezone }: Timing, after: Date): Date {
  const refuse = (path: keyof Timing, message: string): Error => invalidInput([{ path, message }])
  if (!isZone(timezone)) throw refuse('timezone', 'Expected an IANA time zone, such as "America/New_York" or "UTC".')
  const fields = cron.trim().split(/\s+/)
  // Croner would also take a date, or a seventh field for the year, and either would run out of ticks.
  if (cron.includes(':') || (fields.length !== 5 && fields.length !== 6)) {
    throw refuse('cron', 'Expected five fields (minute, hour, day, month, weekday), or six with seconds first.')
  }
  let tick: Date | null
  try {
    // By default "30 2,14 * * *" would lose a run when clocks go forward, and "0,30 1 * * *" gain two when they go back.
    tick = new Cron(fields.join(' '), { timezone, fixedTimeRule: 'no-wildcard' }).nextRun(after)
  } catch (error) {
    throw refuse('cron', (error as Error).message.replace(/^CronPattern: /, ''))
  }
  if (!tick) throw refuse('cron', 'No date matches this expression.')
  return tick
}

const knownZones = new Set<string>()

function isZone(name: string): boolean {
  // Intl also takes an offset such as +01:00, which is no zone and would miss daylight saving time.
  if (!/^[A-Za-z][\w/+-]*$/.test(name)) return false
  const timeZone = name.toLowerCase()
  try {
    // Building a format costs more than finding a tick.
    if (!knownZones.has(timeZone)) new Intl.DateTimeFormat('en', { timeZone })
    knownZones.add(timeZone)
    return true
  } catch {
    return false
  }
}
