import { z } from 'zod'
import { wholeNumber } from './whole-number.ts'

const endpoint = z.url({ protocol: /^https?$/, error: 'must be an http or https URL.' }).optional()
const notRatio = 'must be a number from 0 to 1.'
const samplers = ['always_on', 'always_off', 'traceidratio'].flatMap((name) => [name, `parentbased_${name}`])

export const telemetrySettings = {
  /** Where the API serves /metrics. A worker serves it on its health port. */
  ACTA_API_METRICS_PORT: wholeNumber(0, 65_535).optional(),
  OTEL_EXPORTER_OTLP_ENDPOINT: endpoint,
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: endpoint,
  /** Also the longest that a dead collector can delay a shutdown, so the default is lower than the standard's. */
  OTEL_EXPORTER_OTLP_TIMEOUT: wholeNumber(1, 600_000).default(2000),
  OTEL_TRACES_SAMPLER: z.enum(samplers, `must be one of ${samplers.join(', ')}.`).default('traceidratio'),
  OTEL_TRACES_SAMPLER_ARG: z.coerce.number(notRatio).min(0, notRatio).max(1, notRatio).default(1),
  OTEL_TRACES_EXPORTER: z.string().optional(),
  OTEL_SDK_DISABLED: z.string().optional(),
}
