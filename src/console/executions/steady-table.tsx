import { useFocusWithin, useHover, useMergedRef } from '@mantine/hooks'
import { type ReactNode, useState } from 'react'
import { type Column, DataTable } from '../ui/table.tsx'
import type { Execution } from './queries.ts'

interface Props {
  label: string
  columns: Column<Execution>[]
  items: Execution[]
}

/** Rows keep their places while the pointer or the focus is among them. They still update, and older ones still load. */
export function SteadyTable({ items, ...table }: Props): ReactNode {
  const hover = useHover()
  const focus = useFocusWithin()
  const isHeld = hover.hovered || focus.focused
  const [placed, setPlaced] = useState(items)
  if (!isHeld && (placed.length !== items.length || placed.some((item, at) => item !== items[at]))) setPlaced(items)
  const fresh = new Map(items.map((item) => [item.execution_id, item]))
  const last = placed.at(-1)?.execution_id ?? ''
  const rows = [
    ...placed.map((item) => fresh.get(item.execution_id) ?? item),
    ...items.filter(({ execution_id }) => execution_id < last),
  ]
  return (
    <div ref={useMergedRef(hover.ref, focus.ref)}>
      <DataTable {...table} items={rows} rowKey={({ execution_id }) => execution_id} />
    </div>
  )
}
