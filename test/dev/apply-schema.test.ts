import { afterEach, beforeEach, expect, test } from 'vitest'
import { applySchema } from '../../src/cli/dev/apply-schema.ts'
import { createTestDatabase } from '../support/database.ts'
import { makeProject } from './support.ts'

let db: Awaited<ReturnType<typeof createTestDatabase>>
beforeEach(async () => {
  db = await createTestDatabase({ migrated: false })
})
afterEach(() => db.drop())

const apply = (text: string | Buffer) => applySchema(db.url, makeProject({ 'schema.sql': text }))
const notes = `-- Café ☕\ncreate table notes (body text);\ninsert into notes values ('two\nlines')`

test('applies once, however many start together, and says when the file has changed since', async () => {
  const results = await Promise.all([apply(notes), apply(notes), apply(notes)])
  expect(results.filter(Boolean)).toEqual([expect.stringMatching(/^Applied /)])
  expect(await apply(`${notes}; drop table notes`)).toMatch(/is not applied again/)
  expect(await db.query('select * from notes')).toEqual([{ body: 'two\nlines' }])
})

test('reads a BOM and CRLF like a clean file', async () => {
  await apply(`\uFEFF${notes.replaceAll('\n', '\r\n')}`)
  expect(await db.query('select * from notes')).toEqual([{ body: 'two\nlines' }])
  expect(await apply(notes)).toBeUndefined()
})

test("takes pg_dump's output", async () => {
  await apply(`\\restrict abc123
    select pg_catalog.set_config('search_path', '', false);
    create table public.notes (body text);
\\unrestrict abc123\n`)
  expect(await db.query('select * from notes')).toEqual([])
})

test('does not count a file with no statement as applied', async () => {
  expect(await apply('')).toBeUndefined()
  expect(await apply('-- to come')).toBeUndefined()
  expect(await apply(notes)).toMatch(/^Applied /)
})

test('names the line of each kind of fault, leaves nothing behind, and tries again', async () => {
  const faults: [string | Buffer, RegExp][] = [
    [`${notes};\n-- ${'😀'.repeat(40)}\ncreate\ntabel x ()\n\n`, /schema\.sql:7: syntax error at or near "tabel"/],
    [`${notes};\nselect '${'😀'.repeat(40)}',\nnope\nfrom notes`, /schema\.sql:6: column "nope" does not exist/],
    [`${notes};\n\n-- Again\ncreate table notes ()`, /schema\.sql:7: relation "notes" already exists/],
    [`begin;\n${notes};\ncommit;\nselect 1 / 0`, /schema\.sql:7: division by zero/],
    [`${notes};\nrollback;\ncreate table notes ()`, /schema\.sql:5: the file runs as one transaction/],
    [`${notes};\n\0select 1`, /schema\.sql:5: .*NUL/],
    [Buffer.from(`\uFEFF${notes}`, 'utf16le'), /not UTF-8/],
  ]
  for (const [text, message] of faults) {
    await expect(apply(text)).rejects.toThrow(message)
    expect(await db.query(`select to_regclass('notes') as found`)).toEqual([{ found: null }])
  }
  expect(await apply(notes)).toMatch(/^Applied /)
})
