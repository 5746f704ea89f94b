import react from '@vitejs/plugin-react'
import { defineConfig } from 'vite'

export default defineConfig({
  base: '/console/',
  plugins: [react()],
  logLevel: 'warn',
  // The server puts a new nonce in its place in each answer.
  html: { cspNonce: 'ACTA_NONCE' },
  build: {
    rolldownOptions: {
      // A library's note to the React compiler, which is not used.
      onLog: (level, log, report) => (log.code === 'MODULE_LEVEL_DIRECTIVE' ? undefined : report(level, log)),
      // rjsf imports this for a test helper, which is dropped from the bundle. It compiles with eval, so it is not installed.
      external: ['@rjsf/validator-ajv8'],
      treeshake: { moduleSideEffects: (id, external) => !external && !id.endsWith('/getTestRegistry.js') },
    },
    outDir: '../../dist/console',
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    license: { fileName: 'licenses.md' },
  },
})
