export { sql } from 'kysely'
export { z } from 'zod'
export { type ActionDefinition, defineAction, type Precondition } from './actions/language/define-action.ts'
export type { Db, Placeholder, Queries, Sql, Statement, Steps, Tables, ValueOf } from './actions/language/types.ts'
