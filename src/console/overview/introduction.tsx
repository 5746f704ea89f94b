import { CloseButton, Paper, SimpleGrid, Text } from '@mantine/core'
import { useLocalStorage } from '@mantine/hooks'
import type { ReactNode } from 'react'
import { To } from '../ui/values.tsx'

const steps = [
  ['/actions', 'You declare actions', 'Each is SQL with an input schema and preconditions.'],
  ['/executions', 'Agents call them', 'A call commits once, or is refused and changes nothing.'],
  ['/approvals', 'People step in', 'A risky call waits until someone else approves it.'],
  ['/tasks', 'You can see why', 'A task keeps its decisions, calls and results.'],
] as const

export function Introduction(): ReactNode {
  const [isHidden, setHidden] = useLocalStorage({
    key: 'acta-introduced',
    getInitialValueInEffect: false,
    defaultValue: false,
  })
  if (isHidden) return null
  return (
    <Paper component="section" aria-label="How Acta works" withBorder p="md" pr={40} pos="relative">
      <SimpleGrid cols={{ base: 1, xs: 2, md: 4 }} verticalSpacing="xs">
        {steps.map(([to, title, text], index) => (
          <div key={to}>
            <Text fw={600}>
              {index + 1}. <To to={to}>{title}</To>
            </Text>
            <Text c="dimmed">{text}</Text>
          </div>
        ))}
      </SimpleGrid>
      <CloseButton
        aria-label="Hide the introduction"
        pos="absolute"
        top={8}
        right={8}
        onClick={() => setHidden(true)}
      />
    </Paper>
  )
}
