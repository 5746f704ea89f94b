import { type Channel, channel } from 'node:diagnostics_channel'

/** One transaction of a worker, whether of a group or of an execution that ran alone. */
export interface GroupRun {
  finished: number
  conflicted: boolean
}

/** Carries a `GroupRun`, for metrics. */
export const groupChannel: Channel = channel('acta:group')
