// The floor of `acta call`: a process that connects, sends one statement and prints the answer.
import pg from 'pg'

const [connectionString, query] = process.argv.slice(2)
const client = new pg.Client({ connectionString })
await client.connect()
console.log((await client.query(JSON.parse(query as string) as pg.QueryConfig)).rows)
await client.end()
