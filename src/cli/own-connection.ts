import pg from 'pg'
import { clientConfig } from '../db/client-config.ts'
import { primaryOf } from '../db/primary.ts'

/** For a user's script, which may change settings such as search_path, and so must not run in a pool. */
export async function withOwnConnection<Result>(
  url: string,
  use: (client: pg.Client) => Promise<Result>,
): Promise<Result> {
  const client = new pg.Client(clientConfig(await primaryOf(url).url()))
  client.on('error', () => {})
  await client.connect()
  return use(client).finally(() => client.end())
}
