/** An execution that this worker has claimed. */
export interface Member {
  worker_id: number
  tenant_id: string
  execution_id: string
  attempts: number
  action: string
  action_id: number
  /** The row's ctid, which changes when a group puts the row back. */
  row: string
}

export interface LoneMember extends Member {
  timeoutMs: number
}
