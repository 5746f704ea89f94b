export interface DeployedAction {
  name: string
  version: number
  status: 'created' | 'updated' | 'restored' | 'unchanged'
}

export interface DeployReport {
  actions: DeployedAction[]
  /** Pruned by this deploy. */
  removed: string[]
  /** Still live, though no file defines them. */
  kept: string[]
  role: string
  /** What the role did not have before, such as `insert on table public.orders`. */
  grants: string[]
}

export function formatDeployReport({ actions, removed, kept, role, grants }: DeployReport): string {
  const changed = actions.filter(({ status }) => status !== 'unchanged')
  const line = (status: string, text: string): string => `${status.padEnd(8)} ${text}`
  return [
    ...changed.map(({ name, version, status }) => line(status, `${name}, version ${version}`)),
    ...removed.map((name) => line('removed', name)),
    ...kept.map((name) => line('kept', `${name}, which no file defines. Remove it with --prune.`)),
    ...groupGrants(grants).map((grant) => line('granted', `${grant} to ${role}`)),
    `Deployed ${actions.length} action${actions.length === 1 ? '' : 's'}: ` +
      `${changed.length} changed, ${actions.length - changed.length} unchanged.`,
  ].join('\n')
}

/** One line for each object: `select, insert on table public.orders`. */
function groupGrants(grants: string[]): string[] {
  const byObject = new Map<string, string[]>()
  for (const grant of grants) {
    const split = grant.indexOf(' ')
    const object = grant.slice(split)
    byObject.set(object, [...(byObject.get(object) ?? []), grant.slice(0, split)])
  }
  return [...byObject].map(([object, privileges]) => privileges.join(', ') + object)
}
