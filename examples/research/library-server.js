// An MCP server on stdio that searches and fetches the files in ./documents.
import { readdirSync, readFileSync } from 'node:fs'
import { McpServer } from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'
import { z } from 'zod'

const folder = new URL('documents/', import.meta.url)
const documents = new Map(readdirSync(folder).map((name) => [name, readFileSync(new URL(name, folder), 'utf8')]))
const say = (text, isError = false) => ({ content: [{ type: 'text', text }], isError })

function search({ query }) {
  const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []
  const lines = [...documents]
    .map(([name, text]) => ({ name, text, score: words.filter((word) => text.toLowerCase().includes(word)).length }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ name, text }) => `${name}: ${text.split('\n')[0]}`)
  return say(lines.join('\n') || 'Nothing matches.')
}

serveStdio(() => {
  const server = new McpServer({ name: 'library', version: '1' })
  server.registerTool(
    'search',
    { description: 'Find documents by keywords, best first.', inputSchema: z.object({ query: z.string() }) },
    search,
  )
  server.registerTool(
    'fetch',
    { description: 'Read a document, by the name that search gave.', inputSchema: z.object({ name: z.string() }) },
    ({ name }) => (documents.has(name) ? say(documents.get(name)) : say('There is no such document.', true)),
  )
  return server
})
