import { acta } from '../contenders/acta.ts'
import { formatNumber, markdownTable } from '../harness/format.ts'
import { percentile } from '../harness/percentile.ts'
import { runProgram, startService } from '../harness/processes.ts'

const targetMs = 200
const none = '00000000-0000-7000-8000-000000000000'

/** The agent and scope of each key. */
const readers = { admin: ['viewer', 'admin'], busy: ['agent-1', 'execute'], new: ['newcomer', 'execute'] }

/** A query that starts with + must give the admin something. */
function queriesOf(id: string): Record<string, string[]> {
  const trace = id.replaceAll('-', '')
  const ago = (days: number): string => new Date(Date.now() - days * 86_400_000).toISOString()
  const times = [
    `+created_after=${ago(1)}`,
    `+created_before=${ago(20)}`,
    `+created_after=${ago(21)}&created_before=${ago(20)}`,
    `created_before=${ago(40)}`,
  ]
  const each = (name: string, ...values: string[]): string[] => values.map((value) => `${name}=${value}`)
  return {
    '/executions': [
      ...['+', '+limit=200', '+action=charge_with_state', 'action=unknown', '+caller_id=agent-1', 'caller_id=unknown'],
      ...each('+status', 'success', 'failed'),
      ...each('status', 'cancelled', 'pending', 'running', 'awaiting_approval'),
      ...['+state_key=account-7', 'state_key=unknown', `+trace_id=${trace}`, `parent_id=${none}`, ...times],
      ...['+input={"amount":3}', 'input={"user_id":7}', '+state_key=account-7&input={"user_id":7}'],
      ...['status=failed&caller_id=agent-1', 'action=unknown&caller_id=agent-1', 'status=success&action=unknown'],
    ],
    '/events': [
      ...[
        '+',
        '+limit=200',
        '+order=oldest',
        '+type=decision',
        'type=approval',
        '+agent_id=agent-1',
        'agent_id=unknown',
      ],
      ...[
        `trace_id=${trace}`,
        '+task_id=task-7',
        '+step_type=execute',
        'step_type=plan',
        `execution_id=${id}`,
        ...times,
      ],
      ...[
        '+tool=charge_with_state',
        'tool=unknown',
        '+action=charge_with_state',
        'action=unknown',
        'input_hash=unknown',
      ],
      ...['+parameters={"amount":3}', '+parameters={"user_id":7}', '+result={"ledger_id":71}', 'data={"unknown":1}'],
      ...['type=decision&step_type=plan', 'agent_id=agent-1&tool=unknown', 'agent_id=agent-1&parameters={"user_id":7}'],
    ],
    '/outbox': [
      ...['+', '+status=delivered', ...each('status', 'pending', 'dead', 'withdrawn')],
      ...['+destination=shop', 'destination=unknown', `execution_id=${id}`, 'status=delivered&destination=unknown'],
    ],
    '/tasks': [
      ...[
        '+',
        '+level=top',
        '+assignee_id=agent-1',
        'assignee_id=unknown',
        '+assigner_id=agent-0',
        'assigner_id=unknown',
      ],
      ...[`project_id=${none}`, `parent_id=${none}`, `root_id=${none}`, '+status=completed', 'status=pending'],
    ],
    '/memories': [
      ...['+', '+agent_id=agent-0', 'agent_id=unknown', `project_id=${none}`, `document_id=${none}`, 'source=unknown'],
      ...['visibility=private', 'visibility=project', 'kind=episodic', 'record_type=policy', 'record_type=decision'],
      ...each('status', 'archived', 'deleted'),
    ],
    '/states': ['+', '+limit=200', '+prefix=account-77', 'prefix=a-', 'prefix=unknown'],
    '/states/account-7/transitions': ['+'],
    [`/traces/${trace}`]: ['+'],
    '/snapshots': ['', 'source=unknown', 'agent_id=unknown', 'include_deleted=true'],
    '/conversations': [''],
    '/agents': ['+', 'role=unknown', 'capability=unknown', 'query=unknown'],
    '/projects': [''],
    '/schedules': [''],
    '/blobs': [''],
    '/keys': ['+'],
    '/stats': [
      ...['+', '+action=charge_with_state', 'action=unknown', ...each('+from', ago(0.04), ago(7), ago(30), ago(365))],
      ...[`+from=${ago(0.5)}&interval=minute`, `+from=${ago(30)}&interval=hour`, `+from=${ago(365)}&interval=day`],
    ],
  }
}

interface Answer {
  items?: unknown[]
  next_cursor?: string | null
  total?: { count: number }
}

/** The slower of the first two pages, or undefined if the key may not read this. */
async function timePages(url: URL, key: string, mustFind: boolean): Promise<number | undefined> {
  let slowest = 0
  const next = new URL(url)
  for (let page = 0; page < 2; page++) {
    const start = performance.now()
    const response = await fetch(next, { headers: { authorization: `Bearer ${key}` } })
    const text = await response.text()
    slowest = Math.max(slowest, performance.now() - start)
    if (!mustFind && [403, 404].includes(response.status)) return undefined
    if (!response.ok) throw new Error(`${next} gave ${text}`)
    const { items, next_cursor, total } = JSON.parse(text) as Answer
    if (mustFind && page === 0 && !items?.length && !total?.count) throw new Error(`${url} found nothing.`)
    if (!next_cursor) break
    next.searchParams.set('cursor', next_cursor)
  }
  return slowest
}

/** Times every list with each of its filters, for each key, and returns the table. */
export async function timeLists(databaseUrl: string, middleId: string, rounds: number): Promise<string> {
  const keys: string[] = []
  for (const [agent = '', scope = ''] of Object.values(readers)) {
    const create = acta(databaseUrl, 'keys', 'create', '--tenant', 'bench', '--agent', agent, '--scope', scope)
    keys.push((await runProgram(create)).trim())
  }
  await using api = await startService(acta(databaseUrl, 'api'), 'api ready')
  const rows: { name: string; medians: (number | undefined)[]; slowest: number; first: number }[] = []
  for (const [path, queries] of Object.entries(queriesOf(middleId))) {
    for (const query of queries) {
      const url = new URL(`${path}?${query.replace(/^\+/, '')}`, api.url)
      const medians: (number | undefined)[] = []
      let first = 0
      for (const key of keys) {
        const times: (number | undefined)[] = []
        while (times.length <= rounds) times.push(await timePages(url, key, key === keys[0] && query.startsWith('+')))
        first = Math.max(first, times.shift() ?? 0)
        medians.push(
          percentile(
            times.filter((ms) => ms !== undefined),
            50,
          ),
        )
      }
      const name = decodeURIComponent(url.pathname + url.search)
        .replace(/[\da-f-]{32,}/, 'ID')
        .replace(/T[\d:.]+Z/g, '')
      rows.push({ name, medians, first, slowest: Math.max(...medians.map((ms) => ms ?? 0)) })
    }
  }
  const header = [
    'List',
    ...Object.keys(readers).map((name) => `${name} key, ms`),
    'First time',
    `Within ${targetMs} ms`,
  ]
  return markdownTable(
    header,
    rows
      .sort((a, b) => b.slowest - a.slowest)
      .map(({ name, medians, first, slowest }) => [
        `\`${name}\``,
        ...[...medians, first].map(formatNumber),
        slowest <= targetMs ? 'met' : 'missed',
      ]),
  )
}
