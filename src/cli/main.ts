import { Command } from 'commander'
import { manifest } from '../base/package-root.ts'
import { UserError } from '../base/user-error.ts'

const commands: Record<string, () => Promise<Command>> = {
  init: async () => (await import('./init.ts')).initCommand(),
  dev: async () => (await import('./dev.ts')).devCommand(),
  migrate: async () => (await import('./migrate.ts')).migrateCommand(),
  deploy: async () => (await import('./deploy.ts')).deployCommand(),
  types: async () => (await import('./types.ts')).typesCommand(),
  policies: async () => (await import('./policies.ts')).policiesCommand(),
  graph: async () => (await import('./graph.ts')).graphCommand(),
  'apply-schema': async () => (await import('./apply-schema.ts')).applySchemaCommand(),
  api: async () => (await import('./api.ts')).apiCommand(),
  worker: async () => (await import('./worker.ts')).workerCommand(),
  call: async () => (await import('./call.ts')).callCommand(),
  executions: async () => (await import('./executions.ts')).executionsCommand(),
  tail: async () => (await import('./tail.ts')).tailCommand(),
  mcp: async () => (await import('./mcp.ts')).mcpCommand(),
  openapi: async () => (await import('./openapi.ts')).openapiCommand(),
  tenants: async () => (await import('./tenants.ts')).tenantsCommand(),
  keys: async () => (await import('./keys.ts')).keysCommand(),
  limits: async () => (await import('./limits.ts')).limitsCommand(),
  pause: async () => (await import('./pause.ts')).pauseCommand(),
  resume: async () => (await import('./pause.ts')).resumeCommand(),
  destinations: async () => (await import('./destinations.ts')).destinationsCommand(),
  export: async () => (await import('./export.ts')).exportCommand(),
  retention: async () => (await import('./retention.ts')).retentionCommand(),
  memory: async () => (await import('./memory.ts')).memoryCommand(),
  eval: async () => (await import('./eval.ts')).evalCommand(),
  doctor: async () => (await import('./doctor.ts')).doctorCommand(),
  verify: async () => (await import('./verify.ts')).verifyCommand(),
}

// A command loads its own code alone. Only help, and the hint for a misspelt name, need them all.
const named = Object.entries(commands).find(([name]) => name === process.argv[2])
const program = new Command('acta').description(manifest.description).version(manifest.version)
const loaders = named ? [named[1]] : Object.values(commands)
for (const command of await Promise.all(loaders.map((load) => load()))) program.addCommand(command)

try {
  await program.parseAsync()
} catch (error) {
  if (error instanceof UserError) console.error(error.message)
  else if ((await import('../db/faults.ts')).sqlState(error))
    console.error(`PostgreSQL refused: ${(error as Error).message}`)
  else console.error(error)
  process.exit(1)
}
