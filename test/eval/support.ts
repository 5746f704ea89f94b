import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { runActa } from '../support/processes.ts'

export async function runEval(args: string[], env = {}) {
  const { code, lines } = await runActa(['eval', ...args], {
    TEST_DATABASE_URL: process.env.TEST_DATABASE_URL,
    // Nothing can connect to this, so any use of it would fail the run.
    DATABASE_URL: 'not a database',
    ...env,
  })
  const json = lines.find((line) => line.startsWith('{'))
  return { code, text: lines.join('\n'), report: json && JSON.parse(json) }
}

/** A project whose one action needs approval, and sends a message. */
export function payoutProject() {
  const dir = mkdtempSync(join(tmpdir(), 'acta-eval-'))
  mkdirSync(join(dir, 'actions'))
  writeFileSync(join(dir, 'schema.sql'), 'create table payouts (id uuid default gen_random_uuid(), amount numeric);')
  writeFileSync(
    join(dir, 'actions/pay.ts'),
    `import { defineAction, sql, z } from 'acta-server'
    export default defineAction({
      name: 'pay',
      description: 'Pays out.',
      input: z.object({ amount: z.number() }),
      approval: true,
      effect: ({ input, step }) => {
        step.send('bank', { amount: input.amount })
        return step.one(sql\`insert into payouts (amount) values (\${input.amount}) returning id, now() as at\`)
      },
    })`,
  )
  return dir
}
