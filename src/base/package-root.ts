import { fileURLToPath } from 'node:url'

/** The folder that holds package.json. `src/` and `dist/` lie at the same depth, so this is right in both. */
export const packageRoot: string = fileURLToPath(new URL('../../', import.meta.url))
