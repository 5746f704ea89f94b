import type { ToolText } from '../client/tool-result.ts'
import type { Caller } from '../identity/caller.ts'
import type { ToolSpec } from '../models/chat.ts'

/** The tools of outside MCP servers, as the loop is handed them. `granted` is the agent's `tools`. */
export interface OutsideTools {
  list(granted: string[], tenantId: string, signal?: AbortSignal): Promise<ToolSpec[]>
  /** Throws only the signal's reason: whatever else goes wrong is a result that the model can read. */
  call(
    name: string,
    input: unknown,
    context: { caller: Caller; granted: string[]; signal: AbortSignal },
  ): Promise<ToolText>
}
