/** The task has ended, or another worker has it. */
export class LeaseLost extends Error {
  override readonly name = 'LeaseLost'
}

/** The worker is stopping, or can no longer ask this agent's model. */
export class HandBack extends Error {
  override readonly name = 'HandBack'
}

/** Ends the task as failed. */
export class TaskFailure extends Error {
  override readonly name = 'TaskFailure'
  readonly code: string

  constructor(code: string, message: string) {
    super(message)
    this.code = code
  }
}

const budgets = {
  step_budget_exceeded: 'max_steps',
  token_budget_exceeded: 'max_tokens',
  time_budget_exceeded: 'max_seconds',
  depth_budget_exceeded: 'max_depth',
} as const

export type BudgetCode = keyof typeof budgets

export function overBudget(code: BudgetCode): TaskFailure {
  return new TaskFailure(code, `It reached the ${budgets[code]} of this task, or of one above it.`)
}
