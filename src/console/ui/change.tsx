import { Button, type ButtonProps, Group, Modal, Stack, Text } from '@mantine/core'
import { useDisclosure } from '@mantine/hooks'
import { notifications } from '@mantine/notifications'
import { type UseMutationResult, useMutation, useQueryClient } from '@tanstack/react-query'
import { type ReactNode, useRef } from 'react'
import { useNavigate } from 'react-router'
import { describeError } from './describe-error.ts'
import { Failure } from './query-states.tsx'

export type Change<Input = void, Result = unknown> = UseMutationResult<Result, Error, Input>

interface ChangeOptions<Result> {
  /** What to announce after a success. */
  done?: string
  onDone?(result: Result): void
  /** Where to go after a success, when what this page shows is gone. */
  thenGoTo?: string
}

/** A call that changes something. It cannot start twice at once, and whatever is on the page is read again after it. */
export function useChange<Input = void, Result = unknown>(
  run: (input: Input) => Promise<Result>,
  { done, onDone, thenGoTo }: ChangeOptions<Result> = {},
): Change<Input, Result> {
  const queries = useQueryClient()
  const navigate = useNavigate()
  const isBusy = useRef(false)
  const change = useMutation({
    mutationFn: run,
    onSuccess(result) {
      if (done) notifications.show({ message: done, color: 'green' })
      onDone?.(result)
      if (thenGoTo) void navigate(thenGoTo)
    },
    onSettled(_, error) {
      isBusy.current = false
      const refetchType = thenGoTo && !error ? 'none' : 'active'
      void queries.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== 'session', refetchType })
    },
  })
  const mutate: typeof change.mutate = (...given) => {
    if (isBusy.current) return
    isBusy.current = true
    change.mutate(...given)
  }
  return { ...change, mutate }
}

interface DialogProps {
  title: string
  /** The verb on its button. */
  submit: string
  color?: string
  change: Change<void, unknown>
  onClose(): void
  children: ReactNode
}

/** A form in a dialog, open for as long as it is rendered. It closes when the change succeeds. */
export function ChangeDialog({ title, submit, color, change, onClose, children }: DialogProps): ReactNode {
  function close(): void {
    if (change.isError) change.reset()
    onClose()
  }
  return (
    <Modal
      opened
      title={
        <Text span size="md" fw={600}>
          {title}
        </Text>
      }
      size="lg"
      onClose={close}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault()
          change.mutate(undefined, { onSuccess: onClose })
        }}
      >
        <Stack gap="sm">
          {children}
          {change.error && <Failure error={change.error} />}
          <Group justify="flex-end" gap="xs">
            <Button variant="default" onClick={close}>
              Back
            </Button>
            <Button type="submit" color={color} loading={change.isPending}>
              {submit}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  )
}

interface ChangeButtonProps<Result> extends ButtonProps, ChangeOptions<Result> {
  label: string
  run(): Promise<Result>
  /** With this it asks first, in a dialog that shows it. It can hold fields. */
  confirm?: ReactNode
}

export function ChangeButton<Result>({
  label,
  run,
  confirm,
  done,
  onDone,
  thenGoTo,
  ...button
}: ChangeButtonProps<Result>): ReactNode {
  const change = useChange(run, { done, onDone, thenGoTo })
  const [isAsking, asking] = useDisclosure()
  const runNow = (): void =>
    change.mutate(undefined, {
      onError: (error) => notifications.show({ message: describeError(error), color: 'red', autoClose: false }),
    })
  return (
    <>
      <Button
        variant={button.color ? 'light' : 'default'}
        size="xs"
        {...button}
        loading={change.isPending && !isAsking}
        onClick={confirm ? asking.open : runNow}
      >
        {label}
      </Button>
      {isAsking && (
        <ChangeDialog title={label} submit={label} color={button.color} change={change} onClose={asking.close}>
          {typeof confirm === 'string' ? <Text>{confirm}</Text> : confirm}
        </ChangeDialog>
      )}
    </>
  )
}
