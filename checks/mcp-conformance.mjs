// Runs the official suite's scenarios for a server that has only tools. Needs ACTA_URL and ACTA_KEY.
// The other scenarios need resources, prompts, logging, sessions, or the suite's own sample tools.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { fileURLToPath } from 'node:url'

const scenarios = ['server-initialize', 'ping', 'tools-list', 'dns-rebinding-protection']
const suite = fileURLToPath(new URL('node_modules/.bin/conformance', import.meta.url))

// The suite cannot send a key. This adds one, and leaves Host and Origin as they came.
const proxy = createServer((incoming, outgoing) => {
  const headers = { ...incoming.headers, authorization: `Bearer ${process.env.ACTA_KEY}` }
  const onward = request(`${process.env.ACTA_URL}/mcp`, { method: incoming.method, headers }, (answer) =>
    answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
  )
  incoming.pipe(onward.on('error', (error) => outgoing.destroy(error)))
})
await once(proxy.listen(0, '127.0.0.1'), 'listening')
const url = `http://127.0.0.1:${proxy.address().port}/mcp`

for (const scenario of scenarios) {
  const run = spawn(process.execPath, [suite, 'server', '--url', url, '--scenario', scenario], { stdio: 'inherit' })
  const [code] = await once(run, 'close')
  if (code !== 0) process.exit(1)
}
process.exit(0)
