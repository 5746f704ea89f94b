import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempDisposableSync, readFileSync } from 'node:fs'
import { createSecureServer } from 'node:http2'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { updateDestination } from '../../src/outbox/destinations.ts'
import { openShop } from './support.ts'

function selfSigned(folder) {
  const [keyFile, certFile] = [join(folder, 'key.pem'), join(folder, 'cert.pem')]
  const request = 'req -x509 -newkey ed25519 -nodes -subj /CN=receiver -addext subjectAltName=IP:127.0.0.1'
  execFileSync('openssl', [...request.split(' '), '-keyout', keyFile, '-out', certFile], { stdio: 'pipe' })
  return { certFile, key: readFileSync(keyFile), cert: readFileSync(certFile) }
}

test('a retry leaves a connection that went silent, also where the receiver offers HTTP/2', async () => {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'acta-tls-'))
  const { certFile, key, cert } = selfSigned(folder.path)
  let silentPort
  const receiver = createSecureServer({ key, cert, allowHTTP1: true }, (request, response) => {
    silentPort ??= request.socket.remotePort
    if (request.socket.remotePort !== silentPort) response.end()
  })
  await once(receiver.listen(0, '127.0.0.1'), 'listening')
  const shop = await openShop({ backoff_ms: 1, timeout_ms: 2000, max_attempts: 5 })
  onTestFinished(async () => {
    await shop.close()
    receiver.close()
  })
  await updateDestination(shop.database, 'shop', { url: `https://127.0.0.1:${receiver.address().port}` })
  await shop.startWorker({ NODE_EXTRA_CA_CERTS: certFile })

  const { history } = await shop.reaches(await shop.run('pay', { id: 1 }), 'delivered')
  expect(history.map(({ error }) => error?.code)).toContain('timeout')
})
