import { randomBytes } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import fastifyStatic from '@fastify/static'
import type { FastifyInstance, FastifyReply } from 'fastify'
import { z } from 'zod'
import { invalidInput } from '../base/errors.ts'
import { packageRoot } from '../base/package-root.ts'
import { send } from './answer.ts'

const built = join(packageRoot, 'dist', 'console')
const hidden = { schema: { hide: true } }
const signInBody = z.object({ token: z.string().max(200) })

const policy = (nonce: string): string =>
  [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ')

async function sendPage(_request: unknown, reply: FastifyReply): Promise<FastifyReply> {
  const nonce = randomBytes(16).toString('base64url')
  const page = await readFile(join(built, 'index.html'), 'utf8')
  return reply
    .headers({
      'content-type': 'text/html; charset=utf-8',
      'content-security-policy': policy(nonce),
      'cache-control': 'no-store',
      'referrer-policy': 'no-referrer',
      'x-content-type-options': 'nosniff',
    })
    .send(page.replaceAll('ACTA_NONCE', nonce))
}

/** None of these takes a key. `redeem` trades a sign-in link's token for one. */
export function addConsole(app: FastifyInstance, redeem: (token: string) => Promise<string>): void {
  app.register(fastifyStatic, {
    root: join(built, 'assets'),
    prefix: '/console/assets/',
    decorateReply: false,
    suppressWarning: true,
    // Each file's name holds its hash.
    immutable: true,
    maxAge: '365d',
  })
  for (const path of ['/console', '/console/*']) app.get(path, hidden, sendPage)
  app.post('/sign-in', { ...hidden, bodyLimit: 1024 }, async ({ body }, reply) => {
    const { data } = signInBody.safeParse(body)
    if (!data) throw invalidInput([{ path: 'token', message: "Give the sign-in link's token." }])
    send(reply.header('cache-control', 'no-store'), { status: 200, body: { key: await redeem(data.token) } })
    return reply
  })
}
