import {
  type DatabaseConnection,
  DummyDriver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
} from 'kysely'

/** `execute()` is asynchronous, so an error thrown in it would reach nobody and end the process. */
class StalledDriver extends DummyDriver {
  override acquireConnection(): Promise<DatabaseConnection> {
    return new Promise(() => {})
  }
}

/** The `db` that callbacks receive. It only builds statements, and reports an attempt to run one. */
export function createQueryBuilder(onExecute: () => void): Kysely<unknown> {
  const compiler = new PostgresQueryCompiler()
  return new Kysely({
    dialect: {
      createAdapter: () => new PostgresAdapter(),
      createDriver: () => new StalledDriver(),
      createIntrospector: (db) => new PostgresIntrospector(db),
      createQueryCompiler: () => ({
        compileQuery: (node, queryId) => {
          onExecute()
          return compiler.compileQuery(node, queryId)
        },
      }),
    },
  })
}
