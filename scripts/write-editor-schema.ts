// Usage: npm run schema
import { writeFileSync } from 'node:fs'
import { editorSchema } from '../src/actions/yaml/document-schema.ts'

writeFileSync('schemas/action.schema.json', JSON.stringify(editorSchema(), null, 2))
