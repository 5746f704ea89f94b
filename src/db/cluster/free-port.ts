import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'

/** Returns `port` if it can be listened on, or any such port when none is given. Otherwise throws the reason. */
export async function freePort(host: string, port = 0): Promise<number> {
  const probe = createServer().listen(port, host)
  await once(probe, 'listening')
  const address = probe.address() as AddressInfo
  await once(probe.close(), 'close')
  return address.port
}
