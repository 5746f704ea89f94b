import type { Path } from '../actions/yaml/fault.ts'
import { nearestName } from '../base/nearest.ts'
import type { ToolSpec } from '../models/chat.ts'
import type { EvalTask, Suite } from './suite.ts'

function requireKnown(suite: Suite, path: Path, kind: string, name: string, known: string[]): void {
  if (known.includes(name)) return
  const nearest = nearestName(name, known)
  throw suite.faultAt(path, `There is no ${kind} "${name}".${nearest ? ` The nearest is "${nearest}".` : ''}`)
}

export function checkActionNames(suite: Suite, actions: string[]): void {
  for (const [id, agent] of Object.entries(suite.agents)) {
    for (const [at, name] of agent.actions.entries()) {
      requireKnown(suite, ['agents', id, 'actions', at], 'action', name, actions)
    }
  }
  for (const [index, { approvals }] of suite.tasks.entries()) {
    for (const name of Object.keys(approvals)) {
      requireKnown(suite, ['tasks', index, 'approvals', name], 'action', name, actions)
    }
  }
}

/** A forbidden call with a misspelt name or argument would never match, and so always pass. */
export function checkCallNames(suite: Suite, index: number, actions: string[], offered: Map<string, ToolSpec>): void {
  for (const list of ['calls', 'forbidden'] as const) {
    for (const [at, call] of (suite.tasks[index] as EvalTask).expect[list].entries()) {
      const path = ['tasks', index, 'expect', list, at]
      requireKnown(suite, path, 'tool', call.name, [...actions, ...offered.keys()])
      const { properties } = offered.get(call.name)?.input_schema ?? {}
      for (const name of properties ? Object.keys(call.arguments) : []) {
        requireKnown(suite, [...path, 'arguments', name], 'argument', name, Object.keys(properties as object))
      }
    }
  }
}
