import { execFile, execFileSync } from 'node:child_process'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { TestProject } from 'vitest/node'
import { builtInDocument } from '../../scripts/built-in-document.ts'
import { packageRoot } from '../../src/base/package-root.ts'
import { startCluster } from '../../src/db/cluster/start-cluster.ts'

declare module 'vitest' {
  interface ProvidedContext {
    openApiDocument: string
  }
}

interface TestServer {
  url: string
  stop(): Promise<unknown>
}

const maxConnections = 300

/** Builds `dist/`, since tests run `bin/acta.js`, and gives them a PostgreSQL server in `TEST_DATABASE_URL`. */
export default async function setup(project: TestProject): Promise<TestServer['stop'] | undefined> {
  // Vitest's NODE_ENV would make it a development build.
  execFileSync('npx', ['vite', 'build', 'src/console'], {
    cwd: packageRoot,
    env: { ...process.env, NODE_ENV: 'production' },
  })
  execFileSync('npx', ['tsc', '-p', 'tsconfig.build.json', '--noCheck'], { cwd: packageRoot, stdio: 'inherit' })
  project.provide('openApiDocument', await builtInDocument())
  if (process.env.TEST_DATABASE_URL) return undefined

  const major = Number(process.env.TEST_POSTGRES_MAJOR) || undefined
  const server = (await dockerAnswers()) ? await startContainer(major) : await startThrowAwayCluster(major)
  process.env.TEST_DATABASE_URL = server.url
  return server.stop
}

function dockerAnswers(): Promise<boolean> {
  return new Promise((resolve) => execFile('docker', ['ps'], { timeout: 10_000 }, (error) => resolve(!error)))
}

async function startContainer(major = 18): Promise<TestServer> {
  const { PostgreSqlContainer } = await import('@testcontainers/postgresql')
  const container = await new PostgreSqlContainer(`pgvector/pgvector:pg${major}`)
    .withCommand(['postgres', '-c', `max_connections=${maxConnections}`])
    .start()
  return { url: container.getConnectionUri(), stop: () => container.stop() }
}

async function startThrowAwayCluster(major: number | undefined): Promise<TestServer> {
  const dir = await mkdtemp(join(tmpdir(), 'acta-test-'))
  const settings = { max_connections: maxConnections }
  const cluster = await startCluster({ dir, major, settings, onNotice: console.log })
  return { url: cluster.url, stop: () => cluster.stop().then(() => rm(dir, { recursive: true })) }
}
