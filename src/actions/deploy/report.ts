import { counted } from '../../base/counted.ts'
export interface DeployedAction {
  name: string
  version: number
  status: 'created' | 'updated' | 'restored' | 'unchanged'
  /** Against the deployed version. Only a check gives it. */
  diff?: string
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
  /** Sent to by an action, and not created yet. */
  missingDestinations?: string[]
  /** None of this was kept. */
  checkOnly?: boolean
}

const planned = {
  created: 'new',
  updated: 'changed',
  restored: 'restore',
  removed: 'prune',
  kept: 'keep',
  granted: 'grant',
}

export function formatDeployReport(report: DeployReport): string {
  const { actions, removed, kept, role, grants, missingDestinations = [], checkOnly } = report
  const line = (done: keyof typeof planned, text: string): string =>
    `${(checkOnly ? planned[done] : done).padEnd(8)} ${text}`
  const changes = actions.flatMap(({ name, version, status, diff }) =>
    status === 'unchanged'
      ? []
      : line(status, `${name}, version ${version}${diff ? `\n${diff.replace(/^/gm, '    ')}` : ''}`),
  )
  return [
    ...changes,
    ...removed.map((name) => line('removed', name)),
    ...kept.map((name) => line('kept', `${name}, which no file defines. Remove it with --prune.`)),
    ...groupGrants(grants).map((grant) => line('granted', `${grant} to ${role}`)),
    ...missingDestinations.map(
      (name) => `warning  Messages to ${name} will wait until you run: acta destinations create ${name} --url URL`,
    ),
    `${checkOnly ? 'Checked' : 'Deployed'} ${counted(actions.length, 'action')}: ` +
      `${changes.length} changed, ${actions.length - changes.length} unchanged.` +
      (checkOnly ? ' Nothing was deployed.' : ''),
  ].join('\n')
}

/** One line for each object: `select, insert on table public.orders`. */
function groupGrants(grants: string[]): string[] {
  const byObject = new Map<string, string[]>()
  for (const grant of grants) {
    const split = grant.indexOf(' ')
    byObject.getOrInsert(grant.slice(split), []).push(grant.slice(0, split))
  }
  return [...byObject].map(([object, privileges]) => privileges.join(', ') + object)
}
