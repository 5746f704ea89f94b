import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8'

/**
 * On a large machine V8 lets garbage take several times what a busy API holds, for no gain in speed. The size limits
 * can be set only before Node starts, but how fast the heap grows can be set at any time.
 */
export function limitHeapGrowth(mostYoungBytes = 32 * 1024 * 1024): void {
  setFlagsFromString('--heap-growing-percent=50')
  let wasFull = false
  const check = (): void => {
    const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space')
    const isFull = (young?.space_size ?? 0) >= mostYoungBytes
    if (isFull !== wasFull) setFlagsFromString(`--semi-space-growth-factor=${isFull ? 1 : 2}`)
    wasFull = isFull
  }
  check()
  setInterval(check, 250).unref()
}
