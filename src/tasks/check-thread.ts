import { parentPort } from 'node:worker_threads'
import { ActaError } from '../base/errors.ts'
import type { Check } from './check-apart.ts'
import { checkResult, checkResultSchema } from './result-schema.ts'

parentPort?.on('message', ({ schema, result }: Check) => {
  try {
    if (result === undefined) checkResultSchema(schema)
    else checkResult(schema, result)
    parentPort?.postMessage(undefined)
  } catch (error) {
    if (!(error instanceof ActaError)) throw error
    parentPort?.postMessage(error.errors)
  }
})
