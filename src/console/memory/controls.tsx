import { Group } from '@mantine/core'
import type { ReactNode } from 'react'
import { unwrap } from '../../client/index.ts'
import { ChangeButton } from '../ui/change.tsx'
import { DialogButton } from '../ui/dialog-button.tsx'
import type { Schemas } from '../ui/schemas.ts'
import { useSession } from '../ui/session.ts'
import { MemoryForm } from './form.tsx'

export function Controls({ memory }: { memory: Schemas['Memory'] }): ReactNode {
  const { http, may, me } = useSession()
  if (!may('execute') || memory.document_id) return null
  const at = { params: { path: { id: memory.memory_id } } }
  const isInUse = !memory.deleted_at && !memory.archived_at
  return (
    <Group gap="xs">
      {isInUse && memory.agent_id === me.agent_id && (
        <DialogButton
          label="Edit"
          variant="default"
          dialog={(close) => <MemoryForm memory={memory} onClose={close} />}
        />
      )}
      {!isInUse && (
        <ChangeButton
          label="Restore"
          done="It is in use again."
          run={async () => unwrap(await http.POST('/memories/{id}/restore', at))}
        />
      )}
      {!memory.deleted_at && (
        <ChangeButton
          label="Forget"
          run={async () => unwrap(await http.DELETE('/memories/{id}', at))}
          thenGoTo="/memory?status=deleted"
        />
      )}
      {may('admin') && (
        <ChangeButton
          label="Purge"
          color="red"
          confirm="This erases the memory, its history and its vectors. It cannot be undone."
          run={async () => unwrap(await http.POST('/memories/{id}/purge', at))}
          thenGoTo={memory.deleted_at ? undefined : '/memory'}
        />
      )}
    </Group>
  )
}
