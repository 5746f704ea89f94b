import { Button, Center, Paper, Table } from '@mantine/core'
import { type InfiniteData, type QueryKey, type UseInfiniteQueryResult, useInfiniteQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { Loaded } from './query-states.tsx'

interface ListPage<Item> {
  items: Item[]
  next_cursor: string | null
}

export type Pages<Item> = UseInfiniteQueryResult<InfiniteData<ListPage<Item>>>

export function usePages<Item>(
  queryKey: QueryKey,
  read: (cursor: string | undefined, signal: AbortSignal) => Promise<ListPage<Item>>,
  options: { enabled?: boolean; refetchInterval?: number | false } = {},
): Pages<Item> {
  return useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam, signal }) => read(pageParam, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor ?? undefined,
    ...options,
  })
}

/** All that is loaded of a list, and a button for more. */
export function Paged<Item>({
  pages,
  empty,
  children,
}: {
  pages: Pages<Item>
  empty: ReactNode
  children(items: Item[]): ReactNode
}): ReactNode {
  return (
    <Loaded query={pages}>
      {(data) => {
        const items = data.pages.flatMap((page) => page.items)
        // A search that ran out of time has an empty page and a cursor.
        if (items.length === 0 && !pages.hasNextPage) return empty
        return (
          <>
            {children(items)}
            {pages.hasNextPage && (
              <Center mt="xs">
                <Button
                  variant="default"
                  size="xs"
                  loading={pages.isFetchingNextPage}
                  onClick={() => pages.fetchNextPage()}
                >
                  Load more
                </Button>
              </Center>
            )}
          </>
        )
      }}
    </Loaded>
  )
}

export interface Column<Item> {
  title: string
  cell(item: Item): ReactNode
  /** Left out at phone width. */
  minor?: boolean
  right?: boolean
}

interface TableProps<Item> {
  label: string
  columns: Column<Item>[]
  rowKey(item: Item): string
}

export function DataTable<Item>({ label, columns, rowKey, items }: TableProps<Item> & { items: Item[] }): ReactNode {
  const look = ({ minor, right }: Column<Item>) => ({
    visibleFrom: minor ? 'sm' : undefined,
    ta: right ? ('right' as const) : undefined,
  })
  return (
    <Paper withBorder role="group" aria-label={label} tabIndex={0} style={{ overflowX: 'auto' }}>
      <Table highlightOnHover horizontalSpacing="sm" aria-label={label}>
        <Table.Thead>
          <Table.Tr>
            {columns.map((column) => (
              <Table.Th key={column.title} c="dimmed" fz="xs" fw={600} {...look(column)}>
                {column.title}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {items.map((item) => (
            <Table.Tr key={rowKey(item)}>
              {columns.map((column) => (
                <Table.Td key={column.title} {...look(column)}>
                  {column.cell(item)}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Paper>
  )
}

export function PagedTable<Item>({
  pages,
  empty,
  ...table
}: TableProps<Item> & { pages: Pages<Item>; empty: ReactNode }): ReactNode {
  return (
    <Paged pages={pages} empty={empty}>
      {(items) => <DataTable {...table} items={items} />}
    </Paged>
  )
}
