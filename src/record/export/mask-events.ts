import { Marks } from '../../actions/schema/marks.ts'
import { Secrets } from '../../actions/sensitive.ts'
import type { Database } from '../../db/database.ts'
import type { ActaEvent } from '../../events/event.ts'
import { readSecrets } from '../../executions/mask.ts'

/**
 * Masks each event by the marks of the action that it names, and by the secrets of the execution that it points to.
 * The events of one group share their secrets: what a tool was given, a user may have said.
 */
export async function maskEventGroups(
  database: Database,
  tenantId: string,
  groups: ActaEvent[][],
): Promise<ActaEvent[][]> {
  const marks = await Marks.read(database)
  if (marks.actions.length === 0) return groups
  const ids = groups.flat().flatMap(({ execution_id }) => execution_id ?? [])
  const lineages = await readSecrets(database, tenantId, ids)
  return groups.map((events) => {
    const secrets = new Secrets()
    const shown = events.map((event) => {
      secrets.include(lineages.get(event.execution_id ?? '')?.secrets)
      const action = [event.action, event.tool].find((name) => name && marks.has(name))
      if (!action) return event
      const { input, output } = marks.maskLoose(action, event.parameters, event.result, secrets)
      return { ...event, parameters: input, result: output }
    })
    if (secrets.isEmpty) return shown
    return shown.map((event) => ({
      ...event,
      trigger: secrets.hide(event.trigger),
      reasoning: secrets.hide(event.reasoning),
      content: secrets.hide(event.content),
      parameters: secrets.hide(event.parameters),
      result: secrets.hide(event.result),
      data: secrets.hide(event.data),
      // The hash of a few digits is as good as the digits.
      input_hash: null,
    }))
  })
}
