import pg from 'pg'
import { clientConfig } from './client-config.ts'
import { ConnectionFault, sqlState } from './faults.ts'

const probeMs = 2000
const tooManyConnections = '53300'

/** One URL for each host of `postgres://user@one:5432,two:5432/database`, the form that libpq takes and pg does not. */
export function urlsOfHosts(url: string): string[] {
  const [, before, hosts, after] = /^([^/]*\/\/(?:[^/?]*@)?)([^/?]*)(.*)$/s.exec(url) ?? []
  return hosts?.includes(',') ? hosts.split(',').map((host) => `${before}${host}${after}`) : [url]
}

/** Which of a URL's hosts takes writes. It looks again whenever a connection fails. */
export class Primary {
  readonly #urls: string[]
  readonly #clients = new Map<pg.Client, string>()
  #url: string | undefined
  #search: Promise<string> | undefined
  /** The latest seen. Promotion starts a later one, which tells the new primary from an old one that still runs. */
  #timeline = 1

  constructor(urls: string[]) {
    this.#urls = urls
    if (urls.length === 1) this.#url = urls[0]
  }

  url(): string | Promise<string> {
    return this.#url ?? this.#searchOnce()
  }

  /** Work goes on meanwhile, since most faults are not a failover. */
  doubt(): void {
    if (this.#urls.length > 1) this.#searchOnce().catch(() => {})
  }

  /** Ends the connection once another host is the primary. Its own host may never answer again. */
  watch(client: pg.Client, url: string): void {
    if (this.#urls.length === 1) return
    this.#clients.set(client, url)
    client.once('end', () => this.#clients.delete(client))
  }

  #searchOnce(): Promise<string> {
    this.#search ??= this.#find().finally(() => {
      this.#search = undefined
    })
    return this.#search
  }

  async #find(): Promise<string> {
    const answers = await Promise.all(this.#urls.map(probe))
    this.#timeline = Math.max(this.#timeline, ...answers.map(({ timeline }) => timeline))
    const newest = answers.find(({ timeline }) => timeline === this.#timeline)
    const isFull = ({ url, error }: Answer): boolean => url === this.#url && sqlState(error) === tooManyConnections
    this.#url = (answers.find(isFull) ?? newest)?.url
    if (!this.#url) throw new Error(`No host is a primary. ${answers.map(describe).join(' ')}`)
    for (const [client, url] of this.#clients) {
      if (url !== this.#url) client.connection.stream.destroy(new Error('Another host is now the primary.'))
    }
    return this.#url
  }
}

interface Answer {
  url: string
  host: string
  /** 0 unless it is a primary. */
  timeline: number
  error?: unknown
}

async function probe(url: string): Promise<Answer> {
  const client = new pg.Client({ ...clientConfig(url), connectionTimeoutMillis: probeMs, query_timeout: probeMs })
  const host = `${client.host}:${client.port}`
  client.on('error', () => {})
  try {
    await client.connect()
    const { rows } = await client.query<{ wal_file: string }>(
      'select pg_walfile_name(pg_current_wal_lsn()) as wal_file where not pg_is_in_recovery()',
    )
    return { url, host, timeline: rows[0] ? Number.parseInt(rows[0].wal_file.slice(0, 8), 16) : 0 }
  } catch (error) {
    return { url, host, timeline: 0, error }
  } finally {
    void client.end()
  }
}

function describe({ host, timeline, error }: Answer): string {
  if (error) return `${host}: ${new ConnectionFault(error, false).message}.`
  return timeline === 0 ? `${host} is a standby.` : `${host} was replaced by a promotion: restart Acta to use it again.`
}

const primaries = new Map<string, Primary>()

/** Shared, so that what one of a process's pools finds out moves the others and the listener too. */
export function primaryOf(url: string): Primary {
  const urls = urlsOfHosts(url)
  const primary = primaries.get(url) ?? new Primary(urls)
  if (urls.length > 1) primaries.set(url, primary)
  return primary
}
