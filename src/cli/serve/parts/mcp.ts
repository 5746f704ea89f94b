import type { AuditTrail } from '../../../events/audit.ts'
import type { Engine } from '../../../executions/execute.ts'
import { toRefusal } from '../../../http/answer.ts'
import { requireKey } from '../../../http/routes.ts'
import type { Authenticator } from '../../../identity/authenticate.ts'
import type { Operation } from '../../../identity/operation.ts'
import { addMcpRoute } from '../../../mcp/route.ts'
import { toolOperations } from '../../../tools/operations.ts'
import { Toolbox } from '../../../tools/toolbox.ts'
import type { Part } from '../part.ts'
import type { Service } from '../service.ts'

/** Made after the other parts, since it offers their operations as tools. */
export function mcpApi(
  { config, faults }: Service,
  { catalog }: Engine,
  operations: Operation[],
  authenticator: Authenticator,
  audits: AuditTrail,
): Part {
  const toolbox = new Toolbox({ operations, catalog, ...audits, toRefusal: (error) => toRefusal(error, faults) })
  return {
    operations: toolOperations(toolbox),
    extend: (app) =>
      addMcpRoute(app, { toolbox, requireKey: requireKey(authenticator), allowedHosts: config.ACTA_MCP_HOSTS }),
  }
}
