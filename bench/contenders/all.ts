import { actaContender } from './acta.ts'
import type { Contender } from './contender.ts'
import { peerContender } from './peer.ts'

const completedByPgBoss = (): string => `select count(*) from pgboss.job where state = 'completed'`

export const contenders: Contender[] = [
  actaContender('acta', 1),
  actaContender('acta-2-workers', 2, 'hot'),
  // It deletes a job that succeeds.
  peerContender('graphile-worker', (submitted) => `select ${submitted} - count(*) from graphile_worker.jobs`),
  peerContender('pg-boss', completedByPgBoss),
  peerContender('pg-boss-grouped', completedByPgBoss),
  peerContender('dbos', () => `select count(*) from dbos.workflow_status where status = 'SUCCESS'`, 0.1),
  // Its only record is the 200 that it answered.
  peerContender('bare', (submitted) => `select ${submitted}`),
]
