import { readFileSync } from 'node:fs'

/** The heap of each process under test. */
export const cappedEnv = { NODE_OPTIONS: '--max-old-space-size=192' }

/** Buffers lie outside the heap, so the resident size is checked too. Only Linux tells another process's peak. */
export function peakMib(pid) {
  if (process.platform !== 'linux') return 0
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024
}

export const mib = 2 ** 20
export const long = (length) => 'x'.repeat(length)
export const list = (count, item) => `[${Array(count).fill(item).join()}]`
export const keys = (count, value = '0') =>
  `{${Array.from({ length: count }, (_, index) => `"${index.toString(36)}":${value}`).join()}}`
