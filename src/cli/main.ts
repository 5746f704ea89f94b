import { Command } from 'commander'
import { manifest } from '../base/package-root.ts'
import { UserError } from '../base/user-error.ts'
import { sqlState } from '../db/faults.ts'
import { apiCommand } from './api.ts'
import { applySchemaCommand } from './apply-schema.ts'
import { deployCommand } from './deploy.ts'
import { destinationsCommand } from './destinations.ts'
import { devCommand } from './dev.ts'
import { doctorCommand } from './doctor.ts'
import { exportCommand } from './export.ts'
import { graphCommand } from './graph.ts'
import { initCommand } from './init.ts'
import { keysCommand } from './keys.ts'
import { limitsCommand } from './limits.ts'
import { migrateCommand } from './migrate.ts'
import { pauseCommand, resumeCommand } from './pause.ts'
import { policiesCommand } from './policies.ts'
import { retentionCommand } from './retention.ts'
import { tenantsCommand } from './tenants.ts'
import { typesCommand } from './types.ts'
import { verifyCommand } from './verify.ts'
import { workerCommand } from './worker.ts'

const program = new Command('acta')
  .description(manifest.description)
  .version(manifest.version)
  .addCommand(initCommand())
  .addCommand(devCommand())
  .addCommand(migrateCommand())
  .addCommand(deployCommand())
  .addCommand(typesCommand())
  .addCommand(policiesCommand())
  .addCommand(graphCommand())
  .addCommand(applySchemaCommand())
  .addCommand(apiCommand())
  .addCommand(workerCommand())
  .addCommand(tenantsCommand())
  .addCommand(keysCommand())
  .addCommand(limitsCommand())
  .addCommand(pauseCommand())
  .addCommand(resumeCommand())
  .addCommand(destinationsCommand())
  .addCommand(exportCommand())
  .addCommand(retentionCommand())
  .addCommand(doctorCommand())
  .addCommand(verifyCommand())

try {
  await program.parseAsync()
} catch (error) {
  if (error instanceof UserError) console.error(error.message)
  else if (sqlState(error)) console.error(`PostgreSQL refused: ${(error as Error).message}`)
  else console.error(error)
  process.exit(1)
}
