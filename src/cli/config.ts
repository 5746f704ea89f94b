import { z } from 'zod'
import { UserError } from '../base/user-error.ts'
import { urlsOfHosts } from '../db/primary.ts'
import { embeddingSettings } from './settings/embeddings.ts'
import { modelSettings } from './settings/models.ts'
import { storageSettings } from './settings/storage.ts'
import { telemetrySettings } from './settings/telemetry.ts'
import { wholeNumber } from './settings/whole-number.ts'

const connectionUrl = z.string('is not set. It looks like postgres://user:password@host:5432/database.').refine(
  // The URL class refuses the empty host of a Unix socket's address, which pg accepts.
  (url) =>
    /^postgres(ql)?:\/\//.test(url) && urlsOfHosts(url).every((one) => URL.canParse(one.replace('@/', '@socket/'))),
  'must look like postgres://user:password@host:5432/database, with special characters percent-encoded.',
)

const levels = ['debug', 'info', 'warn', 'error', 'silent'] as const

const settings = z.object({
  DATABASE_URL: connectionUrl,
  /** For LISTEN, where DATABASE_URL names a pooler. */
  DATABASE_DIRECT_URL: connectionUrl.optional(),
  HOST: z.string().default('127.0.0.1'),
  PORT: wholeNumber(0, 65_535).default(3000),
  LOG_LEVEL: z.enum(levels, `must be one of ${levels.join(', ')}.`).default('info'),
  /** The size of each of the API's two pools. */
  ACTA_POOL_SIZE: wholeNumber(1, 1000).default(10),
  /** How far workers may fall behind before calls are refused. Zero never refuses. */
  ACTA_QUEUE_SECONDS: wholeNumber(0, 86_400).default(10),
  /** How many slow or blocked executions a worker runs at once, each on its own connection. */
  ACTA_WORKER_SLOTS: wholeNumber(1, 1000).default(8),
  /** The most executions that share a transaction. */
  ACTA_GROUP_SIZE: wholeNumber(1, 1000).default(512),
  ACTA_WORKER_HEALTH_PORT: wholeNumber(0, 65_535).optional(),
  /** How long running work may go on after SIGTERM. */
  ACTA_SHUTDOWN_SECONDS: wholeNumber(0, 600).default(5),
  /** The names, besides loopback's, that /mcp accepts in Host and Origin. */
  ACTA_MCP_HOSTS: z
    .string()
    .regex(/^[\w.-]+( *, *[\w.-]+)*$/, 'must be host names with commas between, and no scheme or port.')
    .transform((names) => names.toLowerCase().split(/ *, */))
    .default([]),
  /** A JSON file of the MCP servers whose tools agents may be granted. */
  ACTA_MCP_SERVERS: z.string().optional(),
  ...embeddingSettings,
  ...modelSettings,
  /** How many conversations each agent may start in any hour. */
  ACTA_CONVERSATIONS_PER_HOUR: wholeNumber(1, 1_000_000).default(1000),
  ...storageSettings,
  ...telemetrySettings,
})

export type Config = z.infer<typeof settings>

/** An empty variable counts as unset. Values are never echoed, since they can hold a password. */
export function readConfig(environment: NodeJS.ProcessEnv = process.env): Config {
  const result = settings.safeParse(Object.fromEntries(Object.entries(environment).filter(([, value]) => value)))
  if (result.success) return result.data
  throw new UserError(
    [...new Set(result.error.issues.map(({ path, message }) => `${path.join()} ${message}`))].join('\n'),
  )
}
