import '@xyflow/react/dist/base.css'
import './machine.css'
import { Graph, layout } from '@dagrejs/dagre'
import { Box } from '@mantine/core'
import { useMediaQuery } from '@mantine/hooks'
import { BaseEdge, type Edge, type EdgeProps, MarkerType, type Node, ReactFlow } from '@xyflow/react'
import { type ReactNode, useMemo } from 'react'
import type { components } from '../../client/index.ts'

type Move = components['schemas']['StateMachine']['moves'][number]
type Point = { x: number; y: number }
type Arrow = Edge<{ points: Point[]; middle: Point; actions: string[] }>

const nodeHeight = 32
const lineHeight = 14
const color = (name: string): string => `var(--mantine-${name})`

function nameOf(end: Move['from'] | Move['to']): string {
  if (typeof end === 'string') return end
  return end === null ? '(start)' : 'any' in end ? '(any step)' : '(computed)'
}

/** Follows dagre's route, which goes round the steps and leaves room for the label. */
function RoutedEdge({ data, markerEnd }: EdgeProps<Arrow>): ReactNode {
  if (!data) return null
  const { points, middle, actions } = data
  const path = points.map(({ x, y }, index) => {
    const next = points[index + 1]
    if (index === 0 || !next) return `${index === 0 ? 'M' : 'L'}${x} ${y}`
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`
  })
  return (
    <>
      <BaseEdge path={path.join(' ')} markerEnd={markerEnd} style={{ stroke: color('color-gray-6') }} />
      {actions.map((action, index) => (
        <text
          key={action}
          x={middle.x}
          y={middle.y + (index + 0.8 - actions.length / 2) * lineHeight}
          textAnchor="middle"
          fontSize={12}
          fill={color('color-text')}
          stroke={color('color-body')}
          strokeWidth={5}
          paintOrder="stroke"
        >
          {action}
        </text>
      ))}
    </>
  )
}

function draw(
  moves: Move[],
  present: string | undefined,
): { nodes: Node[]; edges: Arrow[]; width: number; height: number } {
  const ends = [...moves.flatMap(({ from, to }) => [from, to]), ...(present === undefined ? [] : [present])]
  const steps = [...new Map(ends.map((end) => [JSON.stringify(end), end]))]
  // Ids are made up, so that no step's name can mean something to dagre or to a selector.
  const idOf = (end: (typeof ends)[number]): string => `s${steps.findIndex(([key]) => key === JSON.stringify(end))}`
  const graph = new Graph().setGraph({ ranksep: 36, nodesep: 40 })
  const moverOf = ({ action, rollback }: Move): string => (rollback ? `rollback of ${action}` : action)
  for (const [, end] of steps) {
    // dagre cannot route a loop, so a move that keeps the step is written in it.
    const loops = moves.filter(({ from, to }) => from === to && to === end).map((move) => `↻ ${moverOf(move)}`)
    const lines = [nameOf(end), ...new Set(loops)]
    const width = Math.max(90, ...lines.map(({ length }) => length * 8 + 24))
    graph.setNode(idOf(end), { label: lines.join('\n'), width, height: nodeHeight + (lines.length - 1) * 18 })
  }
  for (const move of moves.filter(({ from, to }) => from !== to)) {
    const { from, to } = move
    const [source, target] = [idOf(from), idOf(to)]
    const actions = [...new Set<string>([...(graph.edge(source, target)?.actions ?? []), moverOf(move)])]
    const width = Math.max(...actions.map(({ length }) => length)) * 7
    graph.setEdge(source, target, {
      actions,
      width,
      height: actions.length * lineHeight,
      labelpos: 'c',
    })
  }
  layout(graph)

  const nodes = steps.map(([, end]): Node => {
    const { x, y, width, height, label } = graph.node(idOf(end))
    const isPresent = end === present
    return {
      id: idOf(end),
      position: { x: x - width / 2, y: y - height / 2 },
      width,
      height,
      data: { label },
      domAttributes: { 'aria-current': isPresent ? 'step' : undefined },
      style: {
        display: 'grid',
        placeItems: 'center',
        textAlign: 'center',
        whiteSpace: 'pre',
        lineHeight: '18px',
        borderRadius: 16,
        fontSize: 13,
        fontWeight: isPresent ? 700 : 400,
        border: `1px ${typeof end === 'string' ? 'solid' : 'dashed'} ${color('color-gray-6')}`,
        background: color(isPresent ? 'color-indigo-8' : 'color-body'),
        color: color(isPresent ? 'color-white' : 'color-text'),
      },
    }
  })
  const edges = graph.edges().map(({ v, w }): Arrow => {
    const { points, x, y, actions } = graph.edge(v, w)
    return {
      id: `${v}-${w}`,
      source: v,
      target: w,
      type: 'routed',
      ariaLabel: actions.join(', '),
      markerEnd: { type: MarkerType.ArrowClosed, color: color('color-gray-6'), width: 18, height: 18 },
      data: { points, middle: { x, y }, actions },
    }
  })
  return { nodes, edges, width: graph.graph().width ?? 0, height: graph.graph().height ?? 0 }
}

const edgeTypes = { routed: RoutedEdge }

export function Machine({ moves, present }: { moves: Move[]; present: string | undefined }): ReactNode {
  const { nodes, edges, width, height } = useMemo(() => draw(moves, present), [moves, present])
  // On a touch screen a drag must scroll the page.
  const hasMouse = useMediaQuery('(pointer: fine)')
  return (
    <Box h={Math.min(height + 30, 620)} className="machine">
      <ReactFlow
        key={JSON.stringify(nodes)}
        defaultNodes={nodes}
        defaultEdges={edges}
        edgeTypes={edgeTypes}
        onInit={(flow) => flow.fitBounds({ x: 0, y: 0, width, height }, { padding: 0.05 })}
        maxZoom={1}
        style={{ background: 'none' }}
        minZoom={0.1}
        panOnDrag={hasMouse}
        zoomOnScroll={false}
        preventScrolling={false}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        proOptions={{ hideAttribution: true }}
      />
    </Box>
  )
}
