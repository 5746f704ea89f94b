import { type ActaClient, type components, unwrap } from '../../../client/index.ts'
import { type Desk, submit, upload } from './applications.ts'

type Task = components['schemas']['Task']

export const projectName = 'Loan desk (demo)'

const roles = {
  'intake-agent': 'Takes applications and documents',
  'underwriting-agent': 'Assesses and approves loans',
}

/** A project with members, memories and a tree of tasks, worked as an agent outside Acta would work it. */
export async function fillProject(desk: Desk): Promise<void> {
  const { admin, intake, underwriter } = desk
  const { project_id } = unwrap(await admin.http.POST('/projects', { body: { name: projectName } }))
  for (const [agent_id, role] of Object.entries(roles)) {
    unwrap(await admin.http.PUT('/agents/{agent_id}', { params: { path: { agent_id } }, body: { role } }))
    const params = { path: { id: project_id, agent_id } }
    unwrap(await admin.http.PUT('/projects/{id}/members/{agent_id}', { params, body: {} }))
  }
  const memories = [
    [admin, 'policy', 'A loan over 10,000 needs the approval of a person.'],
    [admin, 'policy', 'An application is assessed only once it has a document.'],
    [underwriter, 'finding', 'user-3 has a credit score under 650, so their applications are referred.'],
    [underwriter, 'decision', 'Ask for proof of income first: it is the document that is most often missing.'],
    [intake, 'context', 'user-1 is renovating a house, and expects to apply for more than one loan.'],
  ] as const
  for (const [{ http }, record_type, content] of memories) {
    unwrap(await http.POST('/memories', { body: { content, record_type, project_id, visibility: 'project' } }))
  }
  await fillTasks(desk, project_id)
}

async function fillTasks(desk: Desk, project_id: string): Promise<void> {
  const { admin, intake, underwriter } = desk
  const application_id = await submit(desk, 'user-1', 15_000, 'A loft conversion')
  await upload(desk, application_id)
  const goal = `Decide on application ${application_id}, for 15,000`
  const root = await assign(admin, underwriter, { goal, project_id, assignee_id: 'underwriting-agent' })
  const parent_id = root.task_id

  await decide(underwriter, root, 1, 'The amount is large, so I want collateral on file before I assess it.')
  const collect = await assign(underwriter, intake, {
    goal: 'Collect proof of collateral',
    parent_id,
    assignee_id: 'intake-agent',
  })
  const deed = { application_id, kind: 'collateral', uri: `deeds/${application_id}.pdf` }
  await decide(intake, collect, 1, 'The deed of the house serves as collateral.', ['loan-document-upload', deed])
  const report = { params: { path: { id: collect.task_id } }, body: { result: { collected: 'collateral' } } }
  unwrap(await intake.http.POST('/tasks/{id}/complete', report))

  await decide(underwriter, root, 2, 'Income and collateral are on file.', ['loan-assess', { application_id }])
  await decide(underwriter, root, 3, 'It passed. Over 10,000, a person has the last word.', [
    'loan-approval',
    { application_id, note: 'Secured on the house' },
  ])
  const tell = { goal: 'Tell the applicant the decision', parent_id, assignee_id: 'intake-agent' }
  unwrap(await underwriter.http.POST('/tasks', { body: tell }))
}

async function assign(
  from: ActaClient,
  to: ActaClient,
  body: { goal: string; assignee_id: string; project_id?: string; parent_id?: string },
): Promise<Task> {
  const task = unwrap(await from.http.POST('/tasks', { body }))
  unwrap(await to.http.POST('/tasks/claim', { params: { query: { lease_seconds: 3600 } }, body: {} }))
  return task
}

/** No model is involved, so a decision names none and counts no tokens. */
async function decide(
  agent: ActaClient,
  { task_id, trace_id }: Task,
  step: number,
  reasoning: string,
  call?: [action: string, input: object],
): Promise<void> {
  const decision = { type: 'decision', task_id, trace_id, step, reasoning } as const
  if (!call) return void unwrap(await agent.http.POST('/events', { body: { ...decision, step_type: 'plan' } }))
  const [name, parameters] = call
  const request = { params: { path: { name }, query: { task_id } }, body: parameters as Record<string, never> }
  const { execution_id } = unwrap(await agent.http.POST('/actions/{name}/execute', request))
  const { status, output } = await agent.wait(execution_id)
  const made = { tool: name, parameters, execution_id, result: { status, output } }
  unwrap(await agent.http.POST('/events', { body: { ...decision, step_type: 'execute', ...made } }))
}
