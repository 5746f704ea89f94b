import { anyStep, computedStep, type Move, type StateMachine, stepsOf } from './state-machines.ts'

/** Markdown, with a Mermaid diagram for each machine. */
export function drawStateMachines(machines: StateMachine[]): string {
  if (machines.length === 0) return 'No action names a step in state.from or state.to.'
  return machines
    .flatMap((machine) => [`## ${markdownText(machine.pattern)}`, diagram(machine), findings(machine)])
    .filter(Boolean)
    .join('\n\n')
}

function diagram({ moves, unreached, computing }: StateMachine): string {
  const flag = computing.length > 0 ? ' (perhaps unreachable)' : ' (unreachable)'
  const labels = new Map<Move['from'] | Move['to'], string>(
    stepsOf(moves).map((step) => [step, mermaidText(step) + (unreached.includes(step) ? flag : '')]),
  )
  if (moves.some(({ from }) => from === anyStep)) labels.set(anyStep, '(any step, or none)')
  if (moves.some(({ to }) => to === computedStep)) labels.set(computedStep, '(computed)')

  // Ids are made up, so that no name can be read as a keyword.
  const ids = new Map([...labels.keys()].map((step, index) => [step, `s${index + 1}`])).set(null, '[*]')
  const lines = [
    ...[...labels].map(([step, label]) => `state "${label}" as ${ids.get(step)}`),
    ...moves.map(({ action, from, to }) => `${ids.get(from)} --> ${ids.get(to)}: ${mermaidText(action)}`),
  ]
  return ['```mermaid', 'stateDiagram-v2', ...lines.map((line) => `  ${line}`), '```'].join('\n')
}

function findings({ unreached, computing }: StateMachine): string {
  const verdict =
    computing.length > 0
      ? `is reached only if the step computed by ${computing.map(markdownText).join(' or ')} leads there`
      : 'cannot be reached'
  return unreached.map((step) => `- Step "${markdownText(step)}" ${verdict}.`).join('\n')
}

/** All but letters, digits and a lone separator between them. Mermaid finds `direction LR` even inside quotes. */
const notPlain = /(?<=direction) |(?!(?<=[\p{L}\p{N}])[-_ ][\p{L}\p{N}])[^\p{L}\p{N}]/giu

const mermaidText = (text: string): string => text.replace(notPlain, (mark) => `#${mark.codePointAt(0)};`)

const markdownText = (text: string): string =>
  text.replace(/[\\`*[\]<>&#~$\p{Cc}]|\b_|_\b/gu, (mark) => `&#${mark.codePointAt(0)};`)
