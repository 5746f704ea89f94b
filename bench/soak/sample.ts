import type { Deployment } from '../harness/deployment.ts'
import { percentile } from '../harness/percentile.ts'

export interface Sample {
  minute: number
  p50: number
  p99: number
  apiMegabytes: number
  workerMegabytes: number
  /** Megabytes of each of Acta's tables, with its indexes. */
  tables: Record<string, number>
  /** The age of the oldest finished execution, which shows whether retention keeps up. */
  oldestSeconds: number
}

export async function takeSample(
  { api, worker, session }: Deployment,
  minute: number,
  latencies: number[],
): Promise<Sample> {
  const stored = await session.row<Pick<Sample, 'tables' | 'oldestSeconds'>>(`
    select json_object_agg(relname, pg_total_relation_size(oid) / 1e6) as tables, (
      select date_part('epoch', now() - created_at) from acta.execution_log order by tenant_id, execution_id limit 1
    ) as "oldestSeconds"
    from pg_class where relnamespace = 'acta'::regnamespace and relkind = 'r'`)
  return {
    ...stored,
    minute,
    p50: percentile(latencies, 50) as number,
    p99: percentile(latencies, 99) as number,
    apiMegabytes: (await api.residentMegabytes()) ?? Number.NaN,
    workerMegabytes: (await worker.residentMegabytes()) ?? Number.NaN,
  }
}
