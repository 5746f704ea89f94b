import type { components } from '../../client/index.ts'

export type Schemas = components['schemas']
