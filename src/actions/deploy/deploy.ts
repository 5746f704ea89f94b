import { sql } from 'kysely'
import { loadModule as loadSqlParser } from 'libpg-query'
import { UserError } from '../../base/user-error.ts'
import type { Database } from '../../db/database.ts'
import { readRoles } from '../../db/roles.ts'
import { quoteName } from '../compile/code.ts'
import { compileAction } from '../compile/compile-action.ts'
import { at } from '../compile/compiler.ts'
import { allSteps } from '../language/program.ts'
import { openLiveSchema } from './check-statement.ts'
import { recordStatements } from './checked-statements.ts'
import { checkFollowUp } from './follow-ups.ts'
import { replaceDispatch, whileCreating } from './functions.ts'
import { type LoadedAction, loadActions } from './load-actions.ts'
import { checkHandlers, missingDestinations } from './messages.ts'
import { applyOwnGrants } from './own-grants.ts'
import { Privileges, reservedSchemas } from './privileges.ts'
import { Problems } from './problems.ts'
import type { DeployedAction, DeployReport } from './report.ts'
import { runScript, type Transaction } from './transaction.ts'
import { diffWithPrevious } from './version-diff.ts'
import { readCurrentVersions, removeActions, storeVersion } from './versions.ts'

export { formatDeployReport } from './report.ts'

export interface DeployOptions {
  /** Removes the actions that no file defines. */
  prune?: boolean
  /** Does all that a deploy does, adds what differs to the report, and rolls back. */
  check?: boolean
}

/** Keeps out other deploys, and no reader. */
const takeTurn = ['set local statement_timeout = 0', 'lock table acta.current_actions in share row exclusive mode']

/** Compiles, checks and stores `dir/actions/*.ts`, all or nothing. */
export async function deploy(database: Database, dir: string, options: DeployOptions = {}): Promise<DeployReport> {
  const problems = new Problems()
  const loaded = loadActions(dir, problems)
  await loadSqlParser()
  return database.kysely
    .transaction()
    .setIsolationLevel('read committed')
    .execute((trx) => {
      const run = (): Promise<DeployReport> => deployLoaded(trx, loaded, problems, options)
      return options.check ? rehearse(trx, run) : run()
    })
}

async function rehearse(trx: Transaction, run: () => Promise<DeployReport>): Promise<DeployReport> {
  await runScript(
    trx,
    'savepoint rehearsal',
    ...takeTurn,
    // Altering a sequence gives the transaction its own copy, so the ids that it draws are rolled back too.
    'alter sequence acta.actions_action_id_seq increment by 1',
  )
  const report = await run()
  for (const action of report.actions) {
    if (action.status === 'updated') action.diff = await diffWithPrevious(trx, action.name, action.version)
  }
  await runScript(trx, 'rollback to rehearsal')
  return { ...report, checkOnly: true }
}

async function deployLoaded(
  trx: Transaction,
  loaded: LoadedAction[],
  problems: Problems,
  { prune = false }: DeployOptions,
): Promise<DeployReport> {
  await runScript(
    trx,
    ...takeTurn,
    // A plan for the NULLs that the check passes would leave out parts of a statement.
    'set local plan_cache_mode = force_generic_plan',
    'set local check_function_bodies = on',
    // Planning evaluates the settings that a policy reads, casts included. This value is a valid uuid and integer too.
    ...['tenant_id', 'agent_id'].map((name) => `set local app.${name} = '${'0'.repeat(32)}'`),
  )
  const roles = await readRoles(trx)
  const privileges = new Privileges(trx, roles.action_role)
  const searchPath = await pinSearchPath(trx, privileges)
  const schema = openLiveSchema(trx, roles.action_role, privileges)
  const current = await readCurrentVersions(trx)

  const live = [...current].flatMap(([name, { removed_at }]) => (removed_at ? [] : name))

  const actions: DeployedAction[] = []
  await whileCreating(trx, roles, async () => {
    for (const { file, definition, program } of loaded) {
      try {
        await at('grants', () => applyOwnGrants(definition, privileges))
        for (const step of allSteps(program)) {
          if (step.kind === 'enqueue') checkFollowUp(step, loaded, prune ? [] : live)
          if (step.kind === 'send') checkHandlers(step, loaded, prune ? [] : live)
        }
        const recording = recordStatements(trx, schema, searchPath)
        const compiled = await compileAction(definition, program, recording.schema)
        actions.push(await storeVersion(trx, { roles, searchPath }, compiled, current.get(definition.name)))
        await recording.store(definition.name)
      } catch (error) {
        if (!(error instanceof UserError)) throw error
        problems.add({ file, action: definition.name }, error.message)
      }
    }
    problems.throwIfAny()
    await replaceDispatch(trx, roles)
  })

  const defined = new Set(actions.map(({ name }) => name))
  const others = live.filter((name) => !defined.has(name))
  if (prune) await removeActions(trx, others)
  await runScript(trx, 'notify acta_catalog')
  const [removed, kept] = prune ? [others, []] : [[], others]
  const missing = await missingDestinations(trx, loaded)
  return {
    actions,
    removed,
    kept,
    role: roles.action_role,
    grants: privileges.granted,
    ...(missing.length > 0 && { missingDestinations: missing }),
  }
}

/** Names must mean the same at deploy and at run time. The role skips, without a word, a schema that it may not use. */
async function pinSearchPath(trx: Transaction, privileges: Privileges): Promise<string> {
  const { rows } = await sql<{ name: string }>`select unnest(current_schemas(false)) as name`.execute(trx)
  const schemas = rows
    .map(({ name }) => name)
    .filter((name) => !reservedSchemas.includes(name) && !name.startsWith('pg_temp'))
  for (const schema of schemas) await at(`search_path, schema ${schema}`, () => privileges.allowSchema(schema))
  const searchPath = [...schemas.map(quoteName), 'pg_temp'].join(', ')
  await runScript(trx, `set local search_path = ${searchPath}`)
  return searchPath
}
