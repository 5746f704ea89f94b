import { NativeSelect, SimpleGrid, Textarea, TextInput } from '@mantine/core'
import type { ReactNode } from 'react'
import { unwrap } from '../../client/index.ts'
import { ChangeDialog, useChange } from '../ui/change.tsx'
import { useFields } from '../ui/fields.ts'
import { ProjectSelect } from '../ui/projects.tsx'
import type { Schemas } from '../ui/schemas.ts'
import { useSession } from '../ui/session.ts'

type Memory = Schemas['Memory']

const recordTypes = ['finding', 'decision', 'context', 'artifact', 'policy'] satisfies Memory['record_type'][]
const visibilities = [
  { value: 'private', label: 'Only you' },
  { value: 'project', label: "The project's members" },
  { value: 'team', label: 'Every agent' },
]

/** Edits `memory`, or stores a new one. */
export function MemoryForm({ memory, onClose }: { memory?: Memory; onClose(): void }): ReactNode {
  const { http } = useSession()
  const [fields, bind] = useFields({
    content: memory?.content ?? '',
    project_id: memory?.project_id ?? '',
    visibility: memory?.visibility ?? 'private',
    record_type: memory?.record_type ?? 'finding',
    importance: String(memory?.importance ?? 0.5),
  })
  const body = {
    ...(fields as Pick<Memory, 'content' | 'visibility' | 'record_type'>),
    project_id: fields.project_id || null,
    importance: Number(fields.importance),
  }
  const save = useChange<void, unknown>(
    async () =>
      memory
        ? unwrap(await http.PUT('/memories/{id}', { params: { path: { id: memory.memory_id } }, body }))
        : unwrap(await http.POST('/memories', { body })),
    { done: 'The memory is saved.' },
  )
  return (
    <ChangeDialog title={memory ? 'Edit memory' : 'New memory'} submit="Save" change={save} onClose={onClose}>
      <Textarea label="Text" required rows={6} data-autofocus {...bind('content')} />
      <SimpleGrid cols={2}>
        <ProjectSelect none="None" {...bind('project_id')} />
        <NativeSelect label="Seen by" data={visibilities} {...bind('visibility')} />
        <NativeSelect label="Type" data={recordTypes} {...bind('record_type')} />
        <TextInput label="Importance" type="number" required min={0} max={1} step="any" {...bind('importance')} />
      </SimpleGrid>
    </ChangeDialog>
  )
}
