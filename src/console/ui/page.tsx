import { Anchor, Box, Group, Paper, SimpleGrid, Stack, Text, Title } from '@mantine/core'
import { useDocumentTitle } from '@mantine/hooks'
import type { ReactNode } from 'react'
import { Link } from 'react-router'

interface PageProps {
  title: string
  /** One line on what this is. */
  about?: ReactNode
  /** Beside the title. */
  badge?: ReactNode
  /** The list that this is one of. */
  back?: { to: string; label: string }
  actions?: ReactNode
  children: ReactNode
}

export function Page({ title, about, badge, back, actions, children }: PageProps): ReactNode {
  useDocumentTitle(`${title} · Acta`)
  return (
    <Stack gap="md">
      <Group justify="space-between" align="flex-end">
        <Stack gap={4} miw={0} flex="1 1 16rem">
          {back && (
            <Text>
              <Anchor component={Link} to={back.to}>
                ← {back.label}
              </Anchor>
            </Text>
          )}
          <Group gap="sm">
            <Title size="h3" lineClamp={2}>
              {title}
            </Title>
            {badge}
          </Group>
          {about && (
            <Text c="dimmed" component="div">
              {about}
            </Text>
          )}
        </Stack>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  )
}

export function Section({
  title,
  actions,
  children,
}: {
  title: string
  actions?: ReactNode
  children: ReactNode
}): ReactNode {
  return (
    <Paper component="section" withBorder p="md" miw={0}>
      <Group justify="space-between" mb="sm">
        <Title order={2} size="h5">
          {title}
        </Title>
        {actions}
      </Group>
      {children}
    </Paper>
  )
}

/** Labelled values. Those that are null or undefined are left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <SimpleGrid component="dl" cols={{ base: 2, sm: 3, lg: 4 }} spacing="md" m={0}>
      {Object.entries(facts).map(
        ([label, value]) =>
          value !== null &&
          value !== undefined && (
            <Box key={label} miw={0}>
              <Text component="dt" size="xs" c="dimmed">
                {label}
              </Text>
              <Text component="dd" m={0}>
                {value}
              </Text>
            </Box>
          ),
      )}
    </SimpleGrid>
  )
}
