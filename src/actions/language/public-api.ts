// What action files import. Deploy hands them this very module, wherever they lie.
export { sql } from 'kysely'
export { z } from 'zod'
export { type ActionDefinition, defineAction, type Precondition } from './define-action.ts'
export type { Db, Placeholder, Queries, Sql, Statement, Steps, Tables, ValueOf } from './types.ts'
