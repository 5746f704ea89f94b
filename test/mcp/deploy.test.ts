import { writeFileSync } from 'node:fs'
import { mkdir, mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { expect, onTestFinished, test } from 'vitest'
import { deploy } from '../../src/actions/deploy/deploy.ts'
import { eventually, openBank } from '../support/bank.ts'

const decimal = `0.${'1234567891'.repeat(4)}`
const actions = `import { defineAction, sql, z } from 'acta-server'
export default [
  defineAction({ name: 'long', description: 'Long numbers.', input: z.object({}),
    effect: ({ step }) => step.one(sql\`select '[9007199254740993, ${decimal}]'::jsonb as numbers\`) }),
]`

test('a deploy adds a tool to a connected client, and its long numbers and changed outputs cross the bridge', async () => {
  const bank = await openBank()
  onTestFinished(() => bank.close())
  await bank.startWorker()
  const project = await mkdtemp(join(tmpdir(), 'acta-mcp-'))
  onTestFinished(() => rm(project, { recursive: true }))
  const client = new Client({ name: 'test', version: '1' })
  const env = { ACTA_URL: bank.api.url, ACTA_KEY: bank.key }
  await client.connect(new StdioClientTransport({ command: process.execPath, args: ['bin/acta.js', 'mcp'], env }))
  onTestFinished(() => client.close())
  const names = async () => (await client.listTools()).tools.map(({ name }) => name)
  expect(await names()).not.toContain('long')

  const held = await client.callTool({
    name: 'pay-guarded',
    arguments: { account_id: await bank.account(10_000), amount: 6000 },
  })
  expect(held).toMatchObject({
    isError: false,
    structuredContent: { status: 'awaiting_approval' },
    content: [{ text: expect.stringMatching(/^NOT DONE YET.*approval/) }],
  })

  await mkdir(join(project, 'actions'))
  writeFileSync(join(project, 'actions/long.ts'), actions)
  await deploy(bank.database, project, {})
  await eventually(names).toContain('long')
  const result = await client.callTool({ name: 'long' })
  expect(result.content).toMatchObject([{ text: expect.stringContaining(`[9007199254740993,${decimal}]`) }])
  expect(result.structuredContent).toEqual({ execution_id: expect.any(String), status: 'success' })

  const deployCount = async (schema, value) => {
    const action = `defineAction({ name: 'count', description: 'Counts.', input: z.object({}),
      output: z.object({ n: ${schema} }), effect: ({ step }) => step.one(sql\`select ${value} as n\`) }),`
    writeFileSync(join(project, 'actions/long.ts'), actions.replace('default [', `default [${action}`))
    await deploy(bank.database, project, {})
  }
  const count = async () => (await client.callTool({ name: 'count' })).structuredContent.output
  await deployCount('z.int()', '1')
  await eventually(names).toContain('count')
  expect(await count()).toEqual({ n: 1 })
  // The client still holds the first version's output schema.
  await deployCount('z.boolean()', 'true')
  await eventually(count).toEqual({ n: true })
})
