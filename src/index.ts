export * from './actions/language/public-api.ts'
