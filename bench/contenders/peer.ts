import { readFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { openSession } from '../harness/databases.ts'
import { type Program, runProgram, type Service, startService } from '../harness/processes.ts'
import type { PeerTask } from '../peers/peer.ts'
import { bestSettings, type PeerName, type Settings } from '../peers/settings.ts'
import { workloads } from '../workloads.ts'
import type { Contender, Launch } from './contender.ts'

const script = fileURLToPath(new URL('../peers/main.ts', import.meta.url))

function program(task: PeerTask): Program {
  // NO_LOG_SUCCESS spares graphile-worker formatting a line for each job. DBOS uses a deprecated part of pg.
  return { script, args: [], env: { PEER_TASK: JSON.stringify(task), NO_LOG_SUCCESS: '1', NODE_NO_WARNINGS: '1' } }
}

export function peerContender(peer: PeerName, successesSql: Contender['successesSql'], backlogShare = 1): Contender {
  async function start(role: 'drain' | 'serve', { url, workload, stack, ...launch }: Launch): Promise<Service> {
    const settings = launch.settings ?? (bestSettings(peer, workload) as Settings)
    return stack.use(await startService(program({ peer, url, role, workload, settings }), 'peer ready'))
  }

  return {
    name: peer,
    takesPartIn: (workload) => bestSettings(peer, workload) !== undefined,
    backlogShare,
    stateSchema: 'public',
    stateColumns: {},
    successesSql,

    async install(url) {
      await using session = await openSession(url)
      await session.run(await readFile(new URL('../sql/peers.sql', import.meta.url), 'utf8'))
      await runProgram(program({ peer, url, role: 'enqueue', workload: 'spread', count: 0 }))
    },

    async enqueue(url, workload, count) {
      await runProgram(program({ peer, url, role: 'enqueue', workload, count }))
    },

    startWorkers: async (launch) => [['worker', await start('drain', launch)]],

    async startServer(launch) {
      const server = await start('serve', launch)
      const url = `${server.url}/actions/${workloads[launch.workload].action}/execute`
      return { endpoint: { url }, services: [['server', server]] }
    },
  }
}
