import { expect, test } from 'vitest'
import { ConnectionFault } from '../../src/db/faults.ts'
import { Merger } from '../../src/db/merger.ts'

const roomy = { rows: 1000, characters: 1000 }

function open({ mergeLimit = roomy, waitingLimit = roomy, fault = new Error('Refused.') } = {}) {
  const merges = []
  async function run(requests) {
    const texts = requests.map(({ json }) => json)
    merges.push(texts)
    if (texts.includes('bad')) throw fault
    return texts.map((text) => text.toUpperCase())
  }
  return { merges, merger: new Merger({ subject: 'Notes', mergeLimit, waitingLimit, run }) }
}

test('a merge ends with the request that reaches a limit, and each request gets its own answer', async () => {
  const { merger, merges } = open({ mergeLimit: { rows: 3, characters: 5 } })
  const requests = [{ json: 'a' }, { json: 'b', rows: 2 }, { json: 'longer' }, { json: 'c' }, { json: 'd' }]
  expect(await Promise.all(requests.map((request) => merger.add(request)))).toEqual(['A', 'B', 'LONGER', 'C', 'D'])
  expect(merges).toEqual([['a', 'b'], ['longer'], ['c', 'd']])
})

test('a bad request fails alone, and its neighbours are written once, in order, in few transactions', async () => {
  const { merger, merges } = open()
  const texts = Array.from({ length: 256 }, (_, n) => (n === 77 ? 'bad' : String(n)))
  const answers = await Promise.all(texts.map((json) => merger.add({ json }).catch(() => 'bad')))
  expect(answers).toEqual(texts)
  const written = merges.filter((merge) => !merge.includes('bad'))
  expect(written.flat()).toEqual(texts.filter((text) => text !== 'bad'))
  expect(written).toHaveLength(8)
})

test('a merge that may have committed is not sent again', async () => {
  const fault = new ConnectionFault('gone', true)
  const { merger, merges } = open({ fault })
  const answers = await Promise.all(['a', 'bad'].map((json) => merger.add({ json }).catch((error) => error)))
  expect(answers).toEqual([fault, fault])
  expect(merges).toHaveLength(1)
})

test.each([{ json: 'a', rows: 1000 }, { json: 'a'.repeat(1000) }])(
  'refuses more while it is full: %#',
  async (full) => {
    const { merger } = open()
    const first = merger.add(full)
    expect(() => merger.add({ json: 'b' })).toThrow('Notes are arriving faster')
    await first
    expect(await merger.add({ json: 'b' })).toBe('B')
  },
)
