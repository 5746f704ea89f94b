import { sql } from 'kysely'
import { ActaError } from '../base/errors.ts'
import type { Database, Principal } from '../db/database.ts'
import { type Memory, memoryColumns } from './memory.ts'

export function noSuchMemory(id: string): ActaError {
  return new ActaError('not_found', `There is no memory "${id}" that this agent may see.`)
}

export async function findMemory(
  database: Database,
  reader: Principal,
  id: string,
  deletedToo = false,
): Promise<Memory> {
  const [memory] = await database.asAgent(
    reader,
    sql<Memory>`select ${memoryColumns} from acta.memories where memory_id = ${id} and (deleted_at is null or ${deletedToo})`,
  )
  if (!memory) throw noSuchMemory(id)
  return memory
}
