import { execFileSync } from 'node:child_process'
import { networkInterfaces } from 'node:os'

const ip = (commands, ...options) => execFileSync('ip', [...options, '-batch', '-'], { input: commands.join('\n') })

/** A namespace for each name, on a bridge in this process's own. Returns the hosts by name. */
export function createNetwork(names) {
  if (process.pid !== 1 || Object.keys(networkInterfaces()).length > 0) {
    throw new Error('This changes the network that it runs in. Start it with `npm run partitions`.')
  }
  // Where `ip` keeps the names of namespaces.
  execFileSync('mount', ['-t', 'tmpfs', 'tmpfs', '/run'])
  const [bridge, ...hosts] = ['bridge', ...names].map((name, index) => ({
    name,
    address: `192.0.2.${index + 1}`,
    mac: `02:00:00:00:00:${10 + index}`,
  }))
  // With fixed neighbours, not even a failed ARP request tells a host that another is gone.
  const bringUp = (self, device) => [
    `link set ${device} address ${self.mac} up`,
    'link set lo up',
    `address add ${self.address}/24 dev ${device}`,
    ...[bridge, ...hosts]
      .filter((other) => other !== self)
      .map(({ address, mac }) => `neighbour add ${address} lladdr ${mac} dev ${device} nud permanent`),
  ]

  ip(['link add name switch type bridge', ...bringUp(bridge, 'switch')])
  return Object.fromEntries(
    hosts.map((host) => {
      const { name, address } = host
      ip([
        `netns add ${name}`,
        `link add name ${name} type veth peer name eth0 netns ${name}`,
        `link set dev ${name} master switch up`,
      ])
      ip(bringUp(host, 'eth0'), '-netns', name)
      const controls = {
        launcher: ['ip', 'netns', 'exec', name],
        /** Its link stays up, and every packet to or from it is dropped. */
        cut: () => ip([`link set dev ${name} nomaster`]),
        mend: () => ip([`link set dev ${name} master switch`]),
      }
      return [name, { name, address, ...controls }]
    }),
  )
}
