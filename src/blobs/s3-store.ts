import { Readable } from 'node:stream'
import { S3 } from '@aws-sdk/client-s3'
import { Upload } from '@aws-sdk/lib-storage'
import type { BlobKey, BlobStore } from './store.ts'

export interface S3Settings {
  endpoint: string
  region: string
  bucket: string
  accessKeyId: string
  secretAccessKey: string
}

export class S3Store implements BlobStore {
  readonly name: string
  readonly #client: S3
  readonly #bucket: string

  constructor({ endpoint, region, bucket, accessKeyId, secretAccessKey }: S3Settings) {
    this.name = `s3://${bucket}`
    this.#bucket = bucket
    // A download holds its socket for as long as its reader likes, so a cap would let slow readers block the rest.
    const agent = { maxSockets: Number.POSITIVE_INFINITY }
    this.#client = new S3({
      // Left out, any of these would make the SDK consult its own variables, files or the instance metadata service.
      endpoint,
      region,
      credentials: { accessKeyId, secretAccessKey },
      defaultsMode: 'standard',
      useFipsEndpoint: false,
      useDualstackEndpoint: false,
      forcePathStyle: true,
      // Not every store knows the SDK's checksums, and each read checks the blob's own hash.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: { connectionTimeout: 5000, socketTimeout: 60_000, httpAgent: agent, httpsAgent: agent },
    })
  }

  async write(key: BlobKey, bytes: AsyncIterable<Buffer>): Promise<void> {
    const Body = Readable.from(bytes, { objectMode: false })
    await new Upload({ client: this.#client, params: { ...this.#place(key), Body }, queueSize: 2 }).done()
  }

  async *read(key: BlobKey): AsyncGenerator<Buffer> {
    yield* (await this.#client.getObject(this.#place(key))).Body as Readable
  }

  async remove(key: BlobKey): Promise<void> {
    const place = this.#place(key)
    const { Uploads = [] } = await this.#client.listMultipartUploads({ Bucket: place.Bucket, Prefix: place.Key })
    for (const { UploadId } of Uploads) await this.#client.abortMultipartUpload({ ...place, UploadId })
    await this.#client.deleteObject(place)
  }

  #place({ tenant_id, blob_id }: BlobKey): { Bucket: string; Key: string } {
    return { Bucket: this.#bucket, Key: `${tenant_id}/${blob_id}` }
  }
}
