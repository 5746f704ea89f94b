import { fileURLToPath } from 'node:url'
import { type Endpoint, sendLoad } from '../harness/load.ts'
import { type Program, runProgram, type Service, startService } from '../harness/processes.ts'
import { firstCharges, type WorkloadName, workloads } from '../workloads.ts'
import type { Contender, Launch, Services } from './contender.ts'

const TENANT = 'bench'
const script = fileURLToPath(new URL('../../bin/acta.js', import.meta.url))
const project = fileURLToPath(new URL('..', import.meta.url))

export function acta(url: string, ...args: string[]): Program {
  return { script, args, env: { DATABASE_URL: url, HOST: '127.0.0.1', PORT: '0' } }
}

/** Acta through its own CLI, with no setting changed. */
export function actaContender(name: string, workers: number, only?: WorkloadName): Contender {
  let key: string | undefined

  function endpoint(api: Service, workload: WorkloadName, query = ''): Endpoint {
    return { url: new URL(`/actions/${workloads[workload].action}/execute${query}`, api.url).href, key }
  }

  async function startWorkers({ url, stack }: Launch): Promise<Services> {
    // Together, or the first would have drained part of the backlog alone.
    const starts = Array.from({ length: workers }, async (): Promise<Services[number]> => {
      return ['worker', stack.use(await startService(acta(url, 'worker'), 'worker ready'))]
    })
    await Promise.allSettled(starts)
    return Promise.all(starts)
  }

  return {
    name,
    takesPartIn: (workload) => only === undefined || workload === only,
    backlogShare: 1,
    stateSchema: 'acta',
    stateColumns: { kind: 'action', tenant_id: TENANT },
    successesSql: () => `select count(*) from acta.action_executions where status = 'success'`,
    startWorkers,

    async install(url) {
      await runProgram(acta(url, 'migrate'))
      await runProgram(acta(url, 'deploy', project))
      await runProgram(acta(url, 'tenants', 'create', TENANT))
      const created = await runProgram(acta(url, 'keys', 'create', '--tenant', TENANT, '--agent', 'load', '--json'))
      key = (JSON.parse(created) as { key: string }).key
    },

    async enqueue(url, workload, count) {
      await using api = await startService(acta(url, 'api'), 'api ready')
      const bodies = firstCharges(workload, count)
        .values()
        .map((charge) => JSON.stringify(charge))
      await sendLoad({
        endpoint: endpoint(api, workload),
        connections: 64,
        expectedStatus: 202,
        nextBody: () => bodies.next().value,
      })
    },

    async startServer(launch) {
      const api = launch.stack.use(await startService(acta(launch.url, 'api'), 'api ready'))
      const services: Services = [['api', api], ...(await startWorkers(launch))]
      return { endpoint: endpoint(api, launch.workload, '?wait=20'), services }
    },
  }
}
