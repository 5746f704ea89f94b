// Usage: node scripts/check-imports.ts [source folder]
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'
import { type Node, parseSync, Visitor } from 'oxc-parser'

/** The top-level entries of `src/`. Each may import from itself and from lower rows. */
const rows: string[][] = [
  ['index.ts'],
  ['testing'],
  ['cli'],
  ['eval'],
  ['http', 'mcp', 'worker'],
  ['agent'],
  ['tasks', 'memory', 'schedules', 'record', 'tools'],
  ['conversations'],
  ['executions', 'projects'],
  ['actions', 'states', 'outbox', 'events', 'blobs', 'models'],
  ['identity'],
  ['db'],
  ['base'],
  // Runs in browsers too, so it uses nothing of the server's.
  ['client'],
]
/** Browser code. It shares only the client with the server. */
const standalone = 'console'

const featureOf = (path: string): string => path.split(sep)[0] as string
const rowOf = (feature: string): number => rows.findIndex((row) => row.includes(feature))

function importFault(file: string, specifier: string): string | undefined {
  const target = specifier === 'acta-server' ? 'index.ts' : specifier.startsWith('.') && join(dirname(file), specifier)
  if (!target) return undefined
  const [from, to] = [featureOf(file), featureOf(target)]
  if (from === to || (from === standalone ? to === 'client' : rowOf(to) > rowOf(from))) return undefined
  return `${from} may not import ${to} ('${specifier}')`
}

function isNamed(node: Node | null | undefined, name: string): boolean {
  if (node?.type === 'MemberExpression') return isNamed(node.property, name)
  return (node?.type === 'Identifier' && node.name === name) || (node?.type === 'Literal' && node.value === name)
}

function faultsIn(file: string, text: string): string[] {
  const feature = featureOf(file)
  if (feature !== standalone && rowOf(feature) < 0) return [`${file}:1: give ${feature} a row in check-imports.ts`]

  const faults: string[] = []
  const report = (node: Node, fault: string | undefined): void => {
    if (fault) faults.push(`${file}:${text.slice(0, node.start).split('\n').length}: ${fault}`)
  }
  const checkImport = ({ source }: { source: Node | null }): void => {
    if (source?.type === 'Literal') report(source, importFault(file, String(source.value)))
  }
  const checkEnv = (node: Node, readsEnv: boolean): void => {
    if (readsEnv && feature !== 'cli' && feature !== 'testing') report(node, 'only cli may read process.env')
  }
  new Visitor({
    ImportDeclaration(node) {
      checkImport(node)
      const takesEnv = node.specifiers.some((part) => 'imported' in part && isNamed(part.imported, 'env'))
      checkEnv(node, takesEnv && /^(node:)?process$/.test(node.source.value))
    },
    ImportExpression: checkImport,
    TSImportType: checkImport,
    ExportAllDeclaration: checkImport,
    ExportNamedDeclaration: checkImport,
    MemberExpression: (node) => checkEnv(node, isNamed(node.object, 'process') && isNamed(node.property, 'env')),
    VariableDeclarator(node) {
      const parts = node.id.type === 'ObjectPattern' && isNamed(node.init, 'process') ? node.id.properties : []
      checkEnv(
        node,
        parts.some((part) => 'key' in part && isNamed(part.key, 'env')),
      )
    },
  }).visit(parseSync(file, text).program)
  return faults
}

const root = process.argv[2] ?? 'src'
const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((file) => /\.[jt]sx?$/.test(file))
const faults = files.flatMap((file) => faultsIn(file, readFileSync(join(root, file), 'utf8')))
for (const fault of faults) console.log(join(root, sep) + fault)
console.log(`Checked the imports of ${files.length} files: ${faults.length} faults.`)
process.exitCode = faults.length > 0 ? 1 : 0
