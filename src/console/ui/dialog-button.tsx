import { Button, type ButtonProps } from '@mantine/core'
import { useDisclosure } from '@mantine/hooks'
import type { ReactNode } from 'react'

/** The dialog is made afresh each time, so its fields start clean. */
export function DialogButton({
  label,
  dialog,
  ...button
}: ButtonProps & { label: string; dialog(close: () => void): ReactNode }): ReactNode {
  const [isOpen, { open, close }] = useDisclosure()
  return (
    <>
      <Button size="xs" {...button} onClick={open}>
        {label}
      </Button>
      {isOpen && dialog(close)}
    </>
  )
}
