import { execFile, spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { packageRoot } from '../../src/base/package-root.ts'

const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` }
const canMakeNetworks = spawnSync('unshare', ['--net', 'ip', 'link', 'add', 'type', 'veth'], { env }).status === 0

test.skipIf(!canMakeNetworks)(
  'every guarantee holds while a worker, an API process, the standby and the primary are cut off in turn',
  { timeout: 240_000 },
  async () => {
    const { error, stdout, stderr } = await new Promise((resolve) => {
      execFile('sh', ['test/chaos/partitions/run'], { cwd: packageRoot }, (error, stdout, stderr) =>
        resolve({ error, stdout, stderr }),
      )
    })
    expect(error, stdout + stderr).toBeNull()
    expect(stdout.match(/(?<=Cut off the )\w+/g)).toEqual(['worker', 'api', 'standby', 'primary'])
    expect(stdout).toMatch(/\d{3,} executions, 0 violations/)
  },
)
