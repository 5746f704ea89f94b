import { Badge, Group } from '@mantine/core'
import type { ReactNode } from 'react'
import type { Action } from '../../client/index.ts'

export function Traits({ action }: { action: Action }): ReactNode {
  return (
    <Group gap={4}>
      {action.kind && (
        <Badge color="gray" miw="max-content">
          {action.kind}
        </Badge>
      )}
      {action.approval && (
        <Badge color="yellow" miw="max-content">
          approval
        </Badge>
      )}
      {action.rollback && (
        <Badge color="blue" miw="max-content">
          rollback
        </Badge>
      )}
    </Group>
  )
}
