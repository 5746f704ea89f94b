import { expect, test, vi } from 'vitest'
import { withProgress } from '../../src/cli/progress.ts'

test('the bar never takes the cursor back over a line printed beneath it', async () => {
  const { isTTY } = process.stderr
  process.stderr.isTTY = true
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true)
  try {
    await withProgress(
      'lines',
      async () => 1,
      async () => process.stderr.write('line 1: bad\n'),
    )
    const text = write.mock.calls.map(([chunk]) => chunk).join('')
    expect(text).toContain('0/1 lines')
    expect(text.slice(text.lastIndexOf('\x1b7'), text.lastIndexOf('\x1b8'))).not.toContain('\n')
  } finally {
    write.mockRestore()
    process.stderr.isTTY = isTTY
  }
})
