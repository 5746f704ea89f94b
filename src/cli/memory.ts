import { Command } from 'commander'
import { UserError } from '../base/user-error.ts'
import { requireTenant } from '../identity/tenants.ts'
import { beginMove, countRemaining, finishMove } from '../memory/embeddings/reembed.ts'
import { hasPgvector, needsPgvector } from '../memory/embeddings/tenant-model.ts'
import { EndpointFault } from '../models/embedding-endpoint.ts'
import { readConfig } from './config.ts'
import { withDatabase } from './connect.ts'
import { withProgress } from './progress.ts'
import { embeddingEndpoint } from './settings/embeddings.ts'

async function reembed({ tenant }: { tenant: string }): Promise<void> {
  const endpoint = embeddingEndpoint(readConfig())
  if (!endpoint) throw new UserError('Set ACTA_EMBEDDING_URL and ACTA_EMBEDDING_MODEL to the model to move to.')
  await withDatabase(async (database) => {
    await requireTenant(database, tenant)
    if (!(await hasPgvector(database))) throw new UserError(needsPgvector)
    const move = await beginMove(database, endpoint, tenant)
    const left = await withProgress(
      'memories',
      () => countRemaining(database, move),
      (advance) => finishMove(database, endpoint, move, advance),
    )
    console.log(`${tenant} now uses ${move.model}, with ${move.dimensions} dimensions.`)
    if (left > 0) console.log(`Left to the workers, because refused or just written: ${left}.`)
  }).catch((error: unknown) => {
    throw error instanceof EndpointFault ? new UserError(`${error.message} Run this again to go on from here.`) : error
  })
}

export function memoryCommand(): Command {
  const memory = new Command('memory')
  memory
    .command('reembed')
    .description("move a tenant's memories to the model in ACTA_EMBEDDING_MODEL, while searches go on")
    .requiredOption('--tenant <name>', 'the tenant')
    .action(reembed)
  return memory
}
