import { Button, Group, Stack, TagsInput, type TagsInputProps, Text } from '@mantine/core'
import { useDisclosure } from '@mantine/hooks'
import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useSession } from '../ui/session.ts'

export function Panel({
  about,
  action,
  children,
}: {
  about: string
  action?: ReactNode
  children: ReactNode
}): ReactNode {
  return (
    <Stack gap="sm">
      <Group justify="space-between" mih={30}>
        <Text c="dimmed" flex="1 1 14rem">
          {about}
        </Text>
        {action}
      </Group>
      {children}
    </Stack>
  )
}

interface OpenerProps {
  label: string
  primary?: boolean
  children(close: () => void): ReactNode
}

/** Mounts its dialog afresh each time, so that no form keeps old values. */
export function Opener({ label, primary, children }: OpenerProps): ReactNode {
  const [isOpen, { open, close }] = useDisclosure()
  return (
    <>
      <Button size="xs" variant={primary ? 'filled' : 'default'} onClick={open}>
        {label}
      </Button>
      {isOpen && children(close)}
    </>
  )
}

export function useActionNames(): string[] {
  const { client } = useSession()
  const queryFn = async (): Promise<string[]> => (await client.actions()).map(({ name }) => name)
  return useQuery({ queryKey: ['settings', 'action-names'], queryFn }).data ?? []
}

export function ActionsInput(props: TagsInputProps): ReactNode {
  return <TagsInput label="Actions" data={useActionNames()} {...props} />
}

export function ClaimsInput(props: TagsInputProps): ReactNode {
  return (
    <TagsInput
      label="Claims"
      description="NAME=VALUE, then Enter. Actions read them as caller.claims."
      splitChars={[]}
      {...props}
    />
  )
}

export const claimTags = (claims: Record<string, string>): string[] =>
  Object.entries(claims).map((pair) => pair.join('='))

export function claimsOf(tags: string[]): Record<string, string> {
  return Object.fromEntries(
    tags.map((tag) => {
      const split = tag.indexOf('=')
      if (split < 1) throw new Error(`Write the claim "${tag}" as NAME=VALUE.`)
      return [tag.slice(0, split), tag.slice(split + 1)]
    }),
  )
}
