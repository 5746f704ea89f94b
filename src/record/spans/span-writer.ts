import {
  type Attributes,
  ROOT_CONTEXT,
  type SpanKind,
  SpanStatusCode,
  TraceFlags,
  type Tracer,
  trace,
} from '@opentelemetry/api'
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http'
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources'
import { AlwaysOnSampler, BatchSpanProcessor, type SpanExporter, TracerProvider } from '@opentelemetry/sdk-trace'
import type { FaultLog } from '../../base/log.ts'
import { spanId } from '../../base/span-id.ts'

/** A span that has ended. It never holds an input, an output or an error's message, which may be sensitive. */
export interface SpanRecord {
  traceId: string
  spanId: string
  parentId?: string | undefined
  name: string
  kind: SpanKind
  /** Milliseconds since 1970. */
  startMs: number
  endMs: number
  attributes?: Attributes
  /** Set if it failed, to a code. */
  errorType?: string | undefined
}

export interface SpanOptions {
  url: string
  serviceName: string
  /** The share of traces to keep. */
  ratio: number
  timeoutMs: number
}

/** The exporter sends at most 30 batches at once, and a flush sends all that are queued. */
const queueing = { maxQueueSize: 16_384, maxExportBatchSize: 1024, scheduledDelayMillis: 1000 }

const hrTime = (ms: number): [number, number] => [Math.floor(ms / 1000), Math.floor((ms % 1000) * 1e6)]

/** Queues spans for a collector, and drops those for which the queue has no room. */
export class SpanWriter {
  readonly #provider: TracerProvider
  readonly #tracer: Tracer
  readonly #ratio: number
  /** The SDK takes a span's ids from its generator alone. */
  #next = { traceId: '', spanId: '' }

  constructor({ url, serviceName, ratio, timeoutMs }: SpanOptions, faults: FaultLog) {
    const otlp = new OTLPTraceExporter({ url, timeoutMillis: timeoutMs })
    const exporter: SpanExporter = {
      export: (spans, done) =>
        otlp.export(spans, (result) => {
          if (result.error) faults.report('Could not export spans', result.error)
          done(result)
        }),
      shutdown: () => otlp.shutdown(),
    }
    this.#ratio = ratio
    this.#provider = new TracerProvider({
      resource: defaultResource()
        .merge(resourceFromAttributes({ 'service.name': serviceName }))
        .merge(detectResources({ detectors: [envDetector] })),
      sampler: new AlwaysOnSampler(),
      idGenerator: { generateTraceId: () => this.#next.traceId, generateSpanId: () => this.#next.spanId },
      spanProcessors: [new BatchSpanProcessor({ exporter, ...queueing })],
    })
    this.#tracer = this.#provider.getTracer('acta')
  }

  /**
   * By the trace's id alone, so that every process makes the same choice. The SDK's sampler would keep all of a merge or
   * none, since those ids differ only in a counter.
   */
  keeps(traceId: string): boolean {
    return this.#ratio === 1 || Number.parseInt(spanId(traceId, 'sample').slice(0, 8), 16) < this.#ratio * 2 ** 32
  }

  write(record: SpanRecord): void {
    const { traceId, parentId, name, kind, attributes, errorType } = record
    if (!this.keeps(traceId)) return
    this.#next = record
    const context = parentId
      ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: parentId, traceFlags: TraceFlags.SAMPLED })
      : ROOT_CONTEXT
    const span = this.#tracer.startSpan(name, { kind, attributes, startTime: hrTime(record.startMs) }, context)
    if (errorType) span.setAttribute('error.type', errorType).setStatus({ code: SpanStatusCode.ERROR })
    span.end(hrTime(record.endMs))
  }

  /** Never rejects, and nor does `close`: the exporter has logged what failed. */
  flush(): Promise<void> {
    return this.#provider.forceFlush().catch(() => {})
  }

  close(): Promise<void> {
    return this.#provider.shutdown().catch(() => {})
  }
}
