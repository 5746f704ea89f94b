import { Button, Group, NativeSelect, SimpleGrid, Switch } from '@mantine/core'
import { X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { TextFilter, useFilters } from '../ui/filters.tsx'
import { useLive } from '../ui/live.tsx'
import { Page } from '../ui/page.tsx'
import { Empty } from '../ui/query-states.tsx'
import { Paged } from '../ui/table.tsx'
import { To } from '../ui/values.tsx'
import { executionColumns } from './columns.tsx'
import { type ExecutionFilters, pollMs, useExecutions } from './queries.ts'
import { SteadyTable } from './steady-table.tsx'

const statuses = ['pending', 'running', 'awaiting_approval', 'success', 'failed', 'cancelled']
/** Other views link here with these. */
const linked = { trace_id: 'Trace', parent_id: 'Caused by', created_after: 'From', created_before: 'Before' } as const
const linkedNames = Object.keys(linked) as (keyof typeof linked)[]

function isJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}

export function ExecutionList(): ReactNode {
  const [filters, change] = useFilters('action', 'status', 'caller_id', 'state_key', 'input', ...linkedNames)
  const [isLive, setLive] = useState(true)
  const isUnfinished = filters.input !== undefined && !isJson(filters.input)
  const query = { ...filters, input: isUnfinished ? undefined : filters.input } as ExecutionFilters
  const pages = useExecutions(query, isLive && pollMs)
  useLive(
    () => isLive && pages.refetch({ cancelRefetch: false }),
    ({ execution_id }) => Boolean(execution_id),
  )
  const empty =
    Object.keys(filters).length > 0 ? (
      <Empty title="No execution matches">
        Names must match in full. <To to="/executions">Clear the filters</To>
      </Empty>
    ) : (
      <Empty title="No executions yet">
        Each call of an action is recorded here. <To to="/actions">Run an action</To> to see one.
      </Empty>
    )
  return (
    <Page
      title="Executions"
      about="Every call of an action, newest first."
      actions={
        <Switch label="Live" checked={isLive} onChange={({ currentTarget }) => setLive(currentTarget.checked)} />
      }
    >
      <SimpleGrid cols={{ base: 2, md: 5 }} spacing="xs">
        <TextFilter label="Action" value={filters.action} onChange={(action) => change({ action })} />
        <NativeSelect
          label="Status"
          value={filters.status ?? ''}
          data={[{ value: '', label: 'Any' }, ...statuses.map((value) => ({ value, label: value.replace('_', ' ') }))]}
          onChange={({ currentTarget }) => change({ status: currentTarget.value })}
        />
        <TextFilter label="Agent" value={filters.caller_id} onChange={(caller_id) => change({ caller_id })} />
        <TextFilter label="State key" value={filters.state_key} onChange={(state_key) => change({ state_key })} />
        <TextFilter
          label="Input contains"
          placeholder='{"id": 7}'
          error={isUnfinished && 'Not JSON, so not applied.'}
          value={filters.input}
          onChange={(input) => change({ input })}
        />
      </SimpleGrid>
      {linkedNames.some((name) => filters[name]) && (
        <Group gap="xs">
          {linkedNames
            .filter((name) => filters[name])
            .map((name) => (
              <Button
                key={name}
                variant="default"
                size="compact-xs"
                title="Remove this filter"
                rightSection={<X size={12} />}
                onClick={() => change({ [name]: null })}
              >
                {linked[name]} {filters[name]}
              </Button>
            ))}
        </Group>
      )}
      <Paged key={JSON.stringify(query)} pages={pages} empty={empty}>
        {(items) => <SteadyTable label="Executions" columns={executionColumns} items={items} />}
      </Paged>
    </Page>
  )
}
