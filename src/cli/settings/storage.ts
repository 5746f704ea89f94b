import { z } from 'zod'
import { UserError } from '../../base/user-error.ts'
import type { S3Settings } from '../../blobs/s3-store.ts'
import { wholeNumber } from './whole-number.ts'

export const storageSettings = {
  /** The largest upload. */
  ACTA_BLOB_MAX_MIB: wholeNumber(1, 10_240).default(100),
  ACTA_S3_ENDPOINT: z.url({ protocol: /^https?$/, error: 'must be an http or https address.' }).optional(),
  ACTA_S3_REGION: z.string().default('us-east-1'),
  ACTA_S3_BUCKET: z
    .string()
    .regex(/^[\w.-]+$/, "must be a bucket's name alone.")
    .optional(),
  ACTA_S3_ACCESS_KEY_ID: z.string().optional(),
  ACTA_S3_SECRET_ACCESS_KEY: z.string().optional(),
}

const together = ['ACTA_S3_ENDPOINT', 'ACTA_S3_BUCKET', 'ACTA_S3_ACCESS_KEY_ID', 'ACTA_S3_SECRET_ACCESS_KEY'] as const

/** Half a configuration is refused, or blobs would quietly go to PostgreSQL. */
export function s3Settings(config: z.infer<z.ZodObject<typeof storageSettings>>): S3Settings | undefined {
  const [endpoint, bucket, accessKeyId, secretAccessKey] = together.map((name) => config[name])
  if (endpoint && bucket && accessKeyId && secretAccessKey) {
    return { endpoint, bucket, accessKeyId, secretAccessKey, region: config.ACTA_S3_REGION }
  }
  const missing = together.filter((name) => !config[name])
  if (missing.length < together.length) throw new UserError(`An S3 store also needs ${missing.join(', ')}.`)
  return undefined
}
