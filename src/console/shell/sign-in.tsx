import { Alert, Button, Center, Checkbox, Code, Group, Paper, PasswordInput, Stack, Text, Title } from '@mantine/core'
import { useMutation } from '@tanstack/react-query'
import { type ReactNode, useState } from 'react'
import { describeError } from '../ui/describe-error.ts'
import { openSession } from '../ui/session.ts'
import { saveKey } from './key-store.ts'
import logo from './logo.svg'

export function SignIn({ linkFault }: { linkFault: string | undefined }): ReactNode {
  const [key, setKey] = useState('')
  const [lasting, setLasting] = useState(false)
  const check = useMutation({ mutationFn: openSession, onSuccess: (session) => saveKey(session.key, lasting) })
  return (
    <Center component="main" mih="100dvh" p="md">
      <Paper withBorder p="xl" w={420} maw="100%">
        <form
          onSubmit={(event) => {
            event.preventDefault()
            check.mutate(key.trim())
          }}
        >
          <Stack>
            <Group gap="xs">
              <img src={logo} alt="" width={32} height={32} />
              <Title size="h2">Sign in to Acta</Title>
            </Group>
            <Text c="dimmed">Watch what agents do to your database, and step in.</Text>
            {linkFault && <Alert color="yellow">{linkFault}</Alert>}
            <PasswordInput
              label="API key"
              required
              autoFocus
              autoComplete="off"
              value={key}
              onChange={(event) => setKey(event.currentTarget.value)}
              error={check.error && describeError(check.error)}
            />
            <Checkbox label="Stay signed in on this device" checked={lasting} onChange={() => setLasting(!lasting)} />
            <Button type="submit" loading={check.isPending}>
              Sign in
            </Button>
            <Text size="xs" c="dimmed">
              <Code>acta dev</Code> prints a key, and <Code>acta keys create</Code> makes one.
            </Text>
          </Stack>
        </form>
      </Paper>
    </Center>
  )
}
