import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64'
import { uniformInt } from 'pure-rand/distribution/uniformInt'
import { mersenne } from 'pure-rand/generator/mersenne'

export function createRandom(seed) {
  const generator = mersenne(seed)
  const between = (least, most) => uniformInt(generator, least, most)
  return {
    between,
    chance: (probability) => uniformFloat64(generator) < probability,
    pick: (items) => items[between(0, items.length - 1)],
    /** Removes the item that it returns. */
    draw: (items) => items.splice(between(0, items.length - 1), 1)[0],
    /** A generator for draws whose number depends on timing, which would otherwise shift all later ones. */
    fork: () => createRandom(between(0, 2 ** 31 - 1)),
  }
}
