import { type ActaClient, unwrap } from '../../../client/index.ts'

export type Desk = Record<'admin' | 'intake' | 'underwriter', ActaClient>

const purposes = ['A new roof', 'A used van', 'Solar panels', 'A kitchen', 'Tuition', 'Workshop tools', 'A heat pump']
const purposeOf = (index: number): string => purposes[index % purposes.length] as string

export async function submit({ intake }: Desk, user_id: string, amount: number, purpose: string): Promise<number> {
  return ((await intake.run('loan-submit', { user_id, amount, purpose })) as { application_id: number }).application_id
}

export function upload({ intake }: Desk, application_id: number): Promise<unknown> {
  return intake.execute('loan-document-upload', {
    application_id,
    kind: 'income',
    uri: `payslips/${application_id}.pdf`,
  })
}

/** `steps` is how many follow the submission: a document, the assessment, the approval. */
const applications: [user: string, amount: number, steps: number][] = [
  ['user-1', 2500, 3],
  ['user-2', 1800.5, 3],
  ['user-1', 900, 3],
  ['user-3', 5000, 3],
  ['user-2', 14_000, 3],
  ['user-3', 1500, 2],
  ['user-1', 4200, 2],
  ['user-2', 3000, 2],
  ['user-1', 7000, 1],
  ['user-2', 650, 1],
  ['user-1', 3100, 0],
  ['user-3', 400, 0],
  ['user-1', 11_000, 3],
  ['user-1', 12_500, 3],
]

/** Leaves applications at every step, some refused, some waiting for a person, and one rolled back. */
export async function fillApplications(desk: Desk): Promise<void> {
  const { admin, intake, underwriter } = desk
  for (const [index, [user, amount, steps]] of applications.entries()) {
    const application_id = await submit(desk, user, amount, purposeOf(index))
    if (steps > 0) await upload(desk, application_id)
    if (steps > 1) await underwriter.execute('loan-assess', { application_id })
    if (steps < 3) continue
    const { execution_id: id } = await underwriter.execute('loan-approval', { application_id })
    if (index === 0) unwrap(await admin.http.POST('/executions/{id}/rollback', { params: { path: { id } } }))
  }
  await intake.execute('loan-submit', { user_id: 'user-9', amount: 1000 })
  await intake.execute('loan-submit', { user_id: 'user-1', amount: 99.999 })
  const input = { user_id: 'user-2', score: 665, reason: 'Regular report from the credit bureau' }
  const schedule = { name: 'Refresh a credit score', action: 'credit-score-update', input, cron: '*/5 * * * *' }
  await underwriter.execute(schedule.action, input)
  unwrap(await admin.http.POST('/schedules', { body: schedule }))
}

/** One call at each turn, for ever. Nothing is lent, so the credit limits stay for a person to spend. */
export async function* routineCalls(desk: Desk): AsyncGenerator<unknown> {
  for (let round = 0; ; round++) {
    const user = (round % 3) + 1
    const application_id = await submit(desk, `user-${user}`, 2250 + 250 * (round % 11), purposeOf(round))
    yield application_id
    yield upload(desk, application_id)
    yield desk.underwriter.execute('loan-assess', { application_id })
    // Refused: it is over the third user's limit.
    if (user === 3) yield desk.underwriter.execute('loan-approval', { application_id })
  }
}
