/**
 * What a worker is told of new work, by `action_queue` or by its own group. With `ready` it lies on the common track,
 * and with `lanes` it will once the lanes are checked, so that neither needs a claim first. Any other work does.
 */
export type News = 'ready' | 'lanes' | ''
