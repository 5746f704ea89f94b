export * from '../client/json.ts'

export type JsonSchema = { [keyword: string]: unknown }
