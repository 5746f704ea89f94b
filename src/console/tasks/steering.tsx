import { Textarea } from '@mantine/core'
import type { ReactNode } from 'react'
import { unwrap } from '../../client/index.ts'
import { ChangeButton, ChangeDialog, useChange } from '../ui/change.tsx'
import { DialogButton } from '../ui/dialog-button.tsx'
import { useFields } from '../ui/fields.ts'
import type { Schemas } from '../ui/schemas.ts'
import { useSession } from '../ui/session.ts'

export function Steering({ task }: { task: Schemas['Task'] }): ReactNode {
  const { http, may } = useSession()
  if (task.finished_at || !may('execute')) return null
  const id = task.task_id
  const steer = (verb: 'pause' | 'resume' | 'cancel') => async () =>
    unwrap(await http.POST(`/tasks/{id}/${verb}`, { params: { path: { id } } }))
  return (
    <>
      <ChangeButton label={task.paused ? 'Resume' : 'Pause'} run={steer(task.paused ? 'resume' : 'pause')} />
      <DialogButton label="Redirect" variant="default" dialog={(close) => <Redirect id={id} onClose={close} />} />
      <ChangeButton
        label="Cancel task"
        color="red"
        run={steer('cancel')}
        confirm="Its subtasks and their unfinished executions are cancelled too. What has succeeded stays."
      />
    </>
  )
}

function Redirect({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const { http } = useSession()
  const [body, bind] = useFields({ text: '' })
  const send = useChange(
    async () => unwrap(await http.POST('/tasks/{id}/messages', { params: { path: { id } }, body })),
    { done: 'The message is sent.' },
  )
  return (
    <ChangeDialog title="Redirect" submit="Send" change={send} onClose={onClose}>
      <Textarea
        label="Message"
        description="The model reads it before it acts again."
        required
        rows={4}
        data-autofocus
        {...bind('text')}
      />
    </ChangeDialog>
  )
}
