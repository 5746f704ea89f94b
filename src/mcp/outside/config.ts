import { readFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { z } from 'zod'
import { ActaError } from '../../base/errors.ts'
import { readJson } from '../../base/read-json.ts'
import { UserError } from '../../base/user-error.ts'

/** An action's name has no capitals, so it can never take one of these. */
const prefix = 'MCP_'
export const readToolName = `${prefix}read_result`
/** OpenAI's limit. */
const longestName = 64

const common = {
  tools: z.array(z.string().min(1)).default([]),
  tenants: z.array(z.string()).optional(),
  timeout_seconds: z.number().positive().max(600).default(60),
}

const stdioServer = z.strictObject({
  ...common,
  type: z.literal('stdio').optional(),
  command: z.string('Give a command, or a url.').min(1),
  args: z.array(z.string()).default([]),
  env: z.record(z.string(), z.string()).default({}),
  cwd: z.string().default('.'),
})

const httpServer = z.strictObject({
  ...common,
  type: z.enum(['http', 'streamable-http']).optional(),
  url: z
    .url({ protocol: /^https?$/, error: 'Must be an http or https address.' })
    .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'Must hold no user or password. Use headers.'),
  headers: z
    .record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[ -~]*$/, 'Must be one line of ASCII.'))
    .default({}),
})

const fileSchema = z.object({ mcpServers: z.record(z.string(), z.looseObject({})) })

export type ServerConfig = (z.infer<typeof stdioServer> | z.infer<typeof httpServer>) & { name: string }

/** What a model, and an agent's `tools`, call a server's tool. */
export function toolName(server: string, tool: string): string {
  return `${prefix}${server}_${tool}`.replace(/[^\w-]/g, '_')
}

export function readServers(path: string): ServerConfig[] {
  try {
    const { mcpServers } = check(fileSchema, readJson(readFileSync(path)), [])
    const servers = Object.entries(mcpServers).map(([name, entry]): ServerConfig => {
      const at = ['mcpServers', name]
      if ('url' in entry) return { ...check(httpServer, entry, at), name }
      const server = check(stdioServer, entry, at)
      return { ...server, name, cwd: resolve(dirname(path), server.cwd) }
    })
    checkNames(servers)
    return servers
  } catch (error) {
    // A parser's message quotes the text around the fault, which may be a key.
    const isMalformed = error instanceof ActaError && error.code === 'malformed_json'
    const { message } = error as Error
    const position = /\bat position (\d+)/.exec(message)?.[1]
    const place = position ? ` See character ${position}.` : ''
    const cause = isMalformed ? `It must be plain JSON in UTF-8, with no comments or trailing commas.${place}` : message
    throw new UserError(`Cannot use ${path}, which ACTA_MCP_SERVERS names. ${cause}`)
  }
}

function check<Value>(schema: z.ZodType<Value>, value: unknown, at: string[]): Value {
  const { data, error } = schema.safeParse(value)
  if (!error) return data
  throw new Error(error.issues.map(({ path, message }) => `${[...at, ...path].join('.')}: ${message}`).join('\n'))
}

function checkNames(servers: ServerConfig[]): void {
  const taken = new Set([readToolName])
  for (const server of servers) {
    for (const tool of new Set(server.tools)) {
      const name = toolName(server.name, tool)
      if (tool.includes('*')) throw new Error(`"${tool}" is a pattern. List each tool of ${server.name} by its name.`)
      if (name.length > longestName) throw new Error(`${name} is over ${longestName} characters. Rename its server.`)
      if (taken.has(name)) throw new Error(`Two tools would be named ${name}. Rename a server, or allow only one.`)
      taken.add(name)
    }
  }
}
