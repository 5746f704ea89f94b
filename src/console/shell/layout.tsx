import {
  ActionIcon,
  AppShell,
  Box,
  Burger,
  Group,
  NavLink,
  Text,
  useComputedColorScheme,
  useMantineColorScheme,
} from '@mantine/core'
import { useDisclosure, useMediaQuery } from '@mantine/hooks'
import {
  Activity,
  BookOpen,
  Brain,
  Gauge,
  ListTree,
  LogOut,
  Moon,
  Settings,
  ShieldCheck,
  Sun,
  Workflow,
  Zap,
} from 'lucide-react'
import type { ReactNode } from 'react'
import { Link, NavLink as RouterLink } from 'react-router'
import { useSession } from '../ui/session.ts'
import { saveKey } from './key-store.ts'
import logo from './logo.svg'
import { mayOpen } from './may-open.ts'

const links = [
  { to: '/', label: 'Overview', Icon: Gauge },
  { to: '/actions', label: 'Actions', Icon: Zap },
  { to: '/executions', label: 'Executions', Icon: Activity },
  { to: '/approvals', label: 'Approvals', Icon: ShieldCheck },
  { to: '/states', label: 'States', Icon: Workflow },
  { to: '/tasks', label: 'Tasks', Icon: ListTree },
  { to: '/memory', label: 'Memory', Icon: Brain },
  { to: '/settings', label: 'Settings', Icon: Settings },
]

export function Layout({ children }: { children: ReactNode }): ReactNode {
  const session = useSession()
  const { me } = session
  const [isOpen, menu] = useDisclosure()
  const isNarrow = useMediaQuery('(max-width: 47.99em)')
  return (
    <AppShell
      header={{ height: 52 }}
      navbar={{ width: 200, breakpoint: 'sm', collapsed: { mobile: !isOpen } }}
      padding="lg"
    >
      <AppShell.Header>
        <Group h="100%" px="md" gap="sm" wrap="nowrap">
          <Burger
            opened={isOpen}
            onClick={menu.toggle}
            hiddenFrom="sm"
            size="sm"
            aria-label="Menu"
            aria-expanded={isOpen}
          />
          <Group renderRoot={(props) => <Link to="/" {...props} />} gap="xs" wrap="nowrap" td="none" c="inherit">
            <img src={logo} alt="" width={26} height={26} />
            <Text size="lg" fw={700}>
              Acta
            </Text>
          </Group>
          <Text ml="auto" c="dimmed" truncate title={`Scopes: ${me.scopes.join(', ')}`}>
            {me.agent_id} · {me.tenant_id}
          </Text>
          <ThemeSwitch />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="xs" aria-label="Main" inert={isNarrow && !isOpen}>
        <AppShell.Section grow>
          {links
            .filter(({ to }) => mayOpen(session, to))
            .map(({ to, label, Icon }) => (
              <NavLink
                key={to}
                component={RouterLink}
                to={to}
                end={to === '/'}
                label={label}
                leftSection={<Icon size={17} />}
                onClick={menu.close}
                bdrs="md"
              />
            ))}
        </AppShell.Section>
        <NavLink href="/docs" target="_blank" label="API reference" leftSection={<BookOpen size={17} />} bdrs="md" />
        <NavLink
          component="button"
          label="Sign out"
          leftSection={<LogOut size={17} />}
          onClick={() => saveKey(null)}
          bdrs="md"
        />
      </AppShell.Navbar>
      <AppShell.Main>
        <Box maw={1320} mx="auto">
          {children}
        </Box>
      </AppShell.Main>
    </AppShell>
  )
}

function ThemeSwitch(): ReactNode {
  const { setColorScheme } = useMantineColorScheme({ keepTransitions: true })
  const other = useComputedColorScheme() === 'dark' ? 'light' : 'dark'
  return (
    <ActionIcon variant="default" size="lg" aria-label={`Use the ${other} theme`} onClick={() => setColorScheme(other)}>
      {other === 'dark' ? <Moon size={17} /> : <Sun size={17} />}
    </ActionIcon>
  )
}
