import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { sweepBlob } from '../../src/blobs/remove.ts'
import { openStorage } from '../../src/blobs/storage.ts'
import { eventually, openBank } from '../support/bank.ts'
import { beginUpload, download, sha256, upload } from './support.ts'

const chunk = 256 * 1024
let bank
let admin
let storage
beforeAll(async () => {
  bank = await openBank({ apiEnv: { ACTA_BLOB_MAX_MIB: '2' } })
  admin = { url: bank.api.url, key: bank.key }
  storage = await openStorage(bank.database)
})
afterAll(() => bank.close())

const unreadyChunks = () =>
  bank.value(`select count(*)::integer from acta.blob_chunks join acta.blobs using (blob_id) where status <> 'ready'`)
async function sweep() {
  while (await sweepBlob(storage));
  return bank.value(`select count(*)::integer from acta.blobs where status <> 'ready'`)
}

test.each([0, 1, chunk - 1, chunk, chunk + 1, 8 * chunk])('%i bytes come back as they went', async (size) => {
  const bytes = randomBytes(size)
  const { status, body, headers } = await upload(admin, bytes, `?sha256=${sha256(bytes)}`)
  expect([status, body]).toMatchObject([201, { size, sha256: sha256(bytes), store: 'postgres', agent_id: 'teller' }])
  expect((await bank.get(headers.get('location'))).body).toEqual(body)
  expect((await download(admin, body.blob_id)).bytes.equals(bytes)).toBe(true)
})

test.each(['text/html', 'application/json', 'text/plain'])('%s is neither parsed nor rendered', async (type) => {
  const name = encodeURIComponent('é"\r\nx: (1).html')
  const { body } = await upload(admin, '<script>{', `?name=${name}`, { 'content-type': type })
  expect(body).toMatchObject({ media_type: type, name: 'é"\r\nx: (1).html' })
  const { headers, bytes } = await download(admin, body.blob_id)
  expect(bytes.toString()).toBe('<script>{')
  expect(Object.fromEntries(headers)).toMatchObject({
    'content-type': 'application/octet-stream',
    'content-disposition': "attachment; filename*=UTF-8''%C3%A9%22%0D%0Ax%3A%20%281%29.html",
    'x-content-type-options': 'nosniff',
  })
})

test('a blob past the limit is refused before its body has ended, with or without a length', async () => {
  for (const [headers, sent] of [
    [{ 'content-length': 8 * chunk + 1 }, 1],
    [{}, 8 * chunk + 1],
  ]) {
    const sending = beginUpload(admin, headers)
    sending.write(Buffer.alloc(sent))
    const [response] = await once(sending, 'response')
    expect(response.statusCode).toBe(413)
    sending.destroy()
  }
  expect(await sweep()).toBe(0)
})

test('a form is refused, since it is not the file', async () => {
  const form = new FormData()
  form.set('file', new Blob(['a']))
  expect(await upload(admin, form)).toMatchObject({ status: 415, body: { code: 'unsupported_media_type' } })
})

test('bytes with another hash than the stated one are refused', async () => {
  const { status, body } = await upload(admin, 'a', `?sha256=${sha256('b')}`)
  expect([status, body.errors[0].path]).toEqual([422, 'sha256'])
  expect(await sweep()).toBe(0)
})

test.each(['client', 'server'])('an upload whose %s dies is never visible, and is swept', async (side) => {
  const client = await bank.clientFor({ agent: `cut-${side}` })
  const api = await bank.startApi()
  const sending = beginUpload({ ...client, url: api.url })
  sending.write(randomBytes(2 * chunk))
  await eventually(unreadyChunks).toBe(2)
  expect(await sweep()).toBe(1)
  if (side === 'client') sending.destroy()
  else {
    await api.stop('SIGKILL')
    await bank.query(`update acta.blobs set sweep_at = sweep_at - interval '1 hour'`)
  }
  await eventually(sweep).toBe(0)
  expect(await bank.value('select count(*)::integer from acta.blobs where agent_id = $1', [`cut-${side}`])).toBe(0)
})

test.each([
  ['a changed chunk', 'update acta.blob_chunks set data = set_byte(data, 0, 1) where blob_id = $1 and n = 1'],
  ['a missing chunk', 'delete from acta.blob_chunks where blob_id = $1 and n = 2'],
  ['an extra chunk', `insert into acta.blob_chunks values ('acme', $1, 4, 'x')`],
])('a blob with %s never arrives whole', async (_, damage) => {
  const { body } = await upload(admin, Buffer.alloc(4 * chunk))
  await bank.query(damage, [body.blob_id])
  await expect(download(admin, body.blob_id)).rejects.toThrow()
})

test('a small damaged blob is a plain error', async () => {
  const { body } = await upload(admin, 'abc')
  await bank.query(`update acta.blob_chunks set data = 'abd' where blob_id = $1`, [body.blob_id])
  expect((await download(admin, body.blob_id)).status).toBe(500)
})

test('who may see and delete a blob', async () => {
  const [owner, other, reader, stranger] = await Promise.all([
    bank.clientFor({ agent: 'owner', scopes: ['execute'] }),
    bank.clientFor({ agent: 'other', scopes: ['execute'] }),
    bank.clientFor({ agent: 'reader', scopes: ['execute', 'read'] }),
    bank.clientFor({ tenant: 'globex', agent: 'owner', scopes: ['admin'] }),
  ])
  const { blob_id } = (await upload(owner, 'mine')).body
  const tryAll = async (client) => [
    (await client.get('/blobs')).body.items.some((blob) => blob.blob_id === blob_id),
    (await client.get(`/blobs/${blob_id}`)).status,
    (await download(client, blob_id)).status,
    (await client.request('DELETE', `/blobs/${blob_id}`)).status,
  ]
  expect(await tryAll(other)).toEqual([false, 404, 404, 404])
  expect(await tryAll(stranger)).toEqual([false, 404, 404, 404])
  expect(await tryAll(reader)).toEqual([true, 200, 200, 403])
  expect(await tryAll(owner)).toEqual([true, 200, 200, 200])
  expect(await tryAll(owner)).toEqual([false, 404, 404, 404])
  expect(await sweep()).toBe(0)
  expect((await owner.get('/blobs/nonsense')).status).toBe(404)
})

test('a list comes in pages, newest first', async () => {
  const client = await bank.clientFor({ agent: 'pager', scopes: ['execute'] })
  for (const name of 'abc') await upload(client, name, `?name=${name}`)
  const first = (await client.get('/blobs?limit=2')).body
  const second = (await client.get(`/blobs?limit=2&cursor=${first.next_cursor}`)).body
  expect([...first.items, ...second.items].map(({ name }) => name)).toEqual(['c', 'b', 'a'])
  expect(second.next_cursor).toBeNull()
})

test('half of the S3 settings stop the start', async () => {
  await expect(bank.startApi({ ACTA_S3_BUCKET: 'acta' })).rejects.toThrow('also needs ACTA_S3_ENDPOINT')
})
