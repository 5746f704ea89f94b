import type { Command } from 'commander'

interface Listed {
  description: string
  /** Without DATABASE_URL, it uses the database of `acta dev` in the current folder. */
  findsDevDatabase?: true
  load(): Promise<Command>
}

/** Described here, so that listing them loads none. */
export const commands: Record<string, Listed> = {
  init: {
    description: 'create a small project that acta dev can serve; overwrites nothing',
    load: async () => (await import('./init.ts')).initCommand(),
  },
  dev: {
    description: 'run a project for development, on a private PostgreSQL unless DATABASE_URL is set',
    load: async () => (await import('./dev.ts')).devCommand(),
  },
  migrate: {
    description: "create or upgrade Acta's tables, roles and functions in DATABASE_URL",
    load: async () => (await import('./migrate.ts')).migrateCommand(),
  },
  deploy: {
    description: 'compile the actions in dir/actions, check them against DATABASE_URL, and make them callable',
    load: async () => (await import('./deploy.ts')).deployCommand(),
  },
  types: {
    description: "write the types of your tables to dir/acta-tables.d.ts, so that the editor checks db's columns",
    load: async () => (await import('./types.ts')).typesCommand(),
  },
  policies: {
    description: 'print tenant row-security policies for the tables that deployed actions touch',
    load: async () => (await import('./policies.ts')).policiesCommand(),
  },
  graph: {
    description: "print a project's state machines as Mermaid in Markdown, and flag steps that cannot be reached",
    load: async () => (await import('./graph.ts')).graphCommand(),
  },
  'apply-schema': {
    description: "run a project's schema.sql in DATABASE_URL, unless it has run there before",
    load: async () => (await import('./apply-schema.ts')).applySchemaCommand(),
  },
  api: {
    description: 'serve the HTTP API on HOST (127.0.0.1) and PORT (3000), for DATABASE_URL',
    load: async () => (await import('./api.ts')).apiCommand(),
  },
  worker: {
    description: 'run the executions that are queued in DATABASE_URL',
    load: async () => (await import('./worker.ts')).workerCommand(),
  },
  call: {
    description: 'call an action, or make a call for each line of a file',
    load: async () => (await import('./call.ts')).callCommand(),
  },
  executions: {
    description: 'list, show, cancel, decide, retry and undo executions',
    load: async () => (await import('./executions.ts')).executionsCommand(),
  },
  tail: {
    description: 'follow outcomes, requests for approval and events',
    load: async () => (await import('./tail.ts')).tailCommand(),
  },
  mcp: {
    description: 'serve MCP on stdio, as a bridge to ACTA_URL with ACTA_KEY',
    load: async () => (await import('./mcp.ts')).mcpCommand(),
  },
  openapi: {
    description: "write a running API's OpenAPI document, with the actions that the key may call",
    load: async () => (await import('./openapi.ts')).openapiCommand(),
  },
  tenants: {
    description: 'create and list tenants',
    findsDevDatabase: true,
    load: async () => (await import('./tenants.ts')).tenantsCommand(),
  },
  keys: {
    description: 'create, list and revoke API keys',
    findsDevDatabase: true,
    load: async () => (await import('./keys.ts')).keysCommand(),
  },
  limits: {
    description: "limit an agent's rate or a tenant's backlog",
    findsDevDatabase: true,
    load: async () => (await import('./limits.ts')).limitsCommand(),
  },
  pause: {
    description: 'stop starting executions, and wait until none is running; calls are still accepted',
    findsDevDatabase: true,
    load: async () => (await import('./pause.ts')).pauseCommand(),
  },
  resume: {
    description: 'lift the pause of one action, or every pause',
    findsDevDatabase: true,
    load: async () => (await import('./pause.ts')).resumeCommand(),
  },
  destinations: {
    description: 'name the addresses that messages go to',
    findsDevDatabase: true,
    load: async () => (await import('./destinations.ts')).destinationsCommand(),
  },
  export: {
    description: "write a tenant's executions and events",
    findsDevDatabase: true,
    load: async () => (await import('./export.ts')).exportCommand(),
  },
  retention: {
    description: 'archive and delete old records',
    findsDevDatabase: true,
    load: async () => (await import('./retention.ts')).retentionCommand(),
  },
  memory: {
    description: "look after agents' memories",
    findsDevDatabase: true,
    load: async () => (await import('./memory.ts')).memoryCommand(),
  },
  eval: {
    description: "run agents' tasks on a throw-away database, and compare pass rates with a baseline",
    load: async () => (await import('./eval.ts')).evalCommand(),
  },
  doctor: {
    description: 'check the database, the workers and the deployed actions, and say how to fix what is wrong',
    findsDevDatabase: true,
    load: async () => (await import('./doctor.ts')).doctorCommand(),
  },
  verify: {
    description: "check every state's hash chain",
    findsDevDatabase: true,
    load: async () => (await import('./verify.ts')).verifyCommand(),
  },
}
