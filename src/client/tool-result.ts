import { stringifyJson } from './json.ts'

/** What a model is told about a call. */
export interface ToolText {
  text: string
  /** It was refused, failed or was cancelled. Unfinished work is no error, since an error invites a second call. */
  is_error: boolean
}

export interface ExecutionFacts {
  execution_id: string
  action: string
  status: string
  output?: unknown
  error: { code: string; message: string; precondition?: string } | null
  replayed?: boolean
}

export interface RefusalFacts {
  code: string
  message: string
  errors?: { path: string; message: string }[]
  retry_after?: number
}

/** Looking first is no safeguard: accepted work may still be queued, with nothing to see. */
export const outcomeUnknown =
  'OUTCOME UNKNOWN: the call may have been accepted, and may still run later. Do not report it as done or as failed. Unless it only reads, do not call it again: it could happen twice.'

/** `statusTool` names the tool that reads an execution, if the model has one. */
export function wordExecution(execution: ExecutionFacts, statusTool?: string): ToolText {
  const { execution_id, action, status, output, error, replayed } = execution
  const subject = `${action} (execution ${execution_id})`
  const repeat = replayed ? ' This is the outcome of an earlier, identical call; nothing ran again.' : ''
  if (status === 'success') {
    return { is_error: false, text: `${subject} succeeded.${repeat}\nOutput: ${stringifyJson(output ?? null)}` }
  }
  if (status === 'failed' || status === 'cancelled') {
    const cause = [error?.code ?? status, error?.precondition].filter(Boolean).join(': ')
    const ending = status === 'failed' ? 'failed' : 'was cancelled'
    return {
      is_error: true,
      text: `${subject} ${ending} and changed nothing.${repeat}\n[${cause}] ${error?.message ?? ''}`,
    }
  }
  const standing = status === 'awaiting_approval' ? "awaits a person's approval" : 'is accepted and has not finished'
  const next = statusTool ? ` To learn the outcome, call ${statusTool} with this id.` : ''
  return {
    is_error: false,
    text: `NOT DONE YET: ${subject} ${standing}. Do not report it as done. Do not call ${action} again for this: it could happen twice.${next}`,
  }
}

export function wordRefusal({ code, message, errors, retry_after }: RefusalFacts): ToolText {
  if (code === 'unavailable' || code === 'internal_error') {
    const text = `[${code}] The server could not answer. ${outcomeUnknown}`
    return { is_error: true, text }
  }
  const causes = errors?.map((issue) => `- ${issue.path || '(input)'}: ${issue.message}`).join('\n')
  const detail = causes ? `Correct the input and call again:\n${causes}` : message
  const delay = retry_after ? ` Call again in ${retry_after} s.` : ''
  return { is_error: true, text: `The call was refused and changed nothing.\n[${code}] ${detail}${delay}` }
}
