import { Alert, Button, Paper, Skeleton, Stack, Text } from '@mantine/core'
import { CircleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import { describeError } from './describe-error.ts'

export function Loading(): ReactNode {
  return (
    <Stack gap="xs" role="status" aria-label="Loading" miw={200}>
      {[100, 92, 96, 70].map((width) => (
        <Skeleton key={width} height={22} width={`${width}%`} />
      ))}
    </Stack>
  )
}

export function Failure({ error, retry }: { error: Error; retry?: () => unknown }): ReactNode {
  return (
    <Alert color="red" icon={<CircleAlert size={18} />}>
      <Text>{describeError(error)}</Text>
      {retry && (
        <Button variant="default" size="xs" mt="xs" onClick={() => retry()}>
          Try again
        </Button>
      )}
    </Alert>
  )
}

/** Its children say what would be here, and how to get one. */
export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <Paper withBorder p="xl" ta="center" style={{ borderStyle: 'dashed' }}>
      <Text fw={600}>{title}</Text>
      <Text component="div" c="dimmed" maw={520} mx="auto" mt={4}>
        {children}
      </Text>
    </Paper>
  )
}

interface Query<Data> {
  data: Data | undefined
  error: Error | null
  refetch(): unknown
}

/** If a refresh fails, what was loaded stays, under the error. */
export function Loaded<Data>({ query, children }: { query: Query<Data>; children(data: Data): ReactNode }): ReactNode {
  const { data, error, refetch } = query
  return (
    <>
      {error && <Failure error={error} retry={refetch} />}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  )
}
