import { randomBytes } from 'node:crypto'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { eventually, openBank } from '../support/bank.ts'
import { addOldExecutions, beginUpload, download, hasSeaweed, sha256, startSeaweed, upload } from './support.ts'

describe.skipIf(!hasSeaweed)('an S3 store', () => {
  const Bucket = 'acta'
  let s3
  let bank
  let admin
  beforeAll(async () => {
    s3 = await startSeaweed()
    bank = await openBank({ apiEnv: { ...s3.env, ACTA_BLOB_MAX_MIB: '20' } })
    admin = { url: bank.api.url, key: bank.key }
    await bank.startWorker(s3.env)
  }, 180_000)
  afterAll(() => Promise.all([bank?.close(), s3?.stop()]))

  const objects = async () => ((await s3.client.listObjectsV2({ Bucket })).Contents ?? []).map(({ Key }) => Key)
  const unfinished = async () => (await s3.client.listMultipartUploads({ Bucket })).Uploads?.length ?? 0

  test.each([0, 1000, 12_000_000])('holds %i bytes, and PostgreSQL none', async (size) => {
    const bytes = randomBytes(size)
    const { body } = await upload(admin, bytes)
    expect(body).toMatchObject({ size, sha256: sha256(bytes), store: 's3://acta' })
    expect((await download(admin, body.blob_id)).bytes.equals(bytes)).toBe(true)
    expect(await bank.query('select from acta.blob_chunks')).toEqual([])
  })

  test('a changed object never arrives whole, and a deleted blob leaves no object', async () => {
    const { blob_id } = (await upload(admin, randomBytes(2_000_000))).body
    const Key = `acme/${blob_id}`
    await s3.client.putObject({ Bucket, Key, Body: randomBytes(2_000_000) })
    await expect(download(admin, blob_id)).rejects.toThrow()
    expect(await objects()).toContain(Key)
    await bank.request('DELETE', `/blobs/${blob_id}`)
    await eventually(objects, 50_000).not.toContain(Key)
  })

  test('a body that passes the limit midway is refused', async () => {
    expect((await upload(admin, new Blob([Buffer.alloc(22_000_000)]).stream())).status).toBe(413)
    await eventually(unfinished, 50_000).toBe(0)
  })

  test('the parts that a killed server left are swept', async () => {
    const api = await bank.startApi(s3.env)
    beginUpload({ ...bank, url: api.url }).write(randomBytes(7_000_000))
    await eventually(unfinished).toBe(1)
    await api.stop('SIGKILL')
    await bank.query(`update acta.blobs set sweep_at = sweep_at - interval '1 hour'`)
    await eventually(unfinished, 50_000).toBe(0)
  })

  test('a blob is read from the store that it was written to', async () => {
    const plain = { ...bank, url: (await bank.startApi()).url }
    expect((await download(admin, (await upload(plain, 'old')).body.blob_id)).bytes.toString()).toBe('old')
    expect((await download(plain, (await upload(admin, 'new')).body.blob_id)).status).toBe(500)
  })

  test('retention archives to it', async () => {
    await addOldExecutions(bank, 'acme', 3)
    await bank.acta('retention', 'set', '--tenant', 'acme', '--days', '30')
    await eventually(() => bank.query('select from acta.execution_log'), 50_000).toEqual([])
    const [{ blob_id, store }] = (await bank.get('/blobs?kind=archive')).body.items
    const { bytes } = await download(admin, blob_id)
    expect([store, bytes.toString().trim().split('\n').length]).toEqual(['s3://acta', 3])
  })
})
