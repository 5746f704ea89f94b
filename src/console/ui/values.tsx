import { ActionIcon, Anchor, Badge, Text } from '@mantine/core'
import { useClipboard } from '@mantine/hooks'
import { Check, Copy as CopyIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import { Link } from 'react-router'

const colors: Record<string, string[]> = {
  green: ['success', 'completed', 'delivered', 'approved', 'active'],
  red: ['failed', 'dead', 'error', 'rejected'],
  blue: ['running', 'in_progress'],
  yellow: ['awaiting_approval', 'paused'],
  violet: ['pending'],
}

export const statusColor = (status: string): string =>
  Object.keys(colors).find((color) => colors[color]?.includes(status)) ?? 'gray'

export function Status({ status }: { status: string }): ReactNode {
  return <Badge color={statusColor(status)}>{status.replaceAll('_', ' ')}</Badge>
}

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' })
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short', hourCycle: 'h23' })

/** In the reader's zone, and without the date if that is today. */
export function Time({ at }: { at: string | null | undefined }): ReactNode {
  if (!at) return '–'
  const date = new Date(at)
  const isToday = date.toDateString() === new Date().toDateString()
  return (
    <time dateTime={at} title={at} style={{ whiteSpace: 'nowrap' }}>
      {(isToday ? clock : calendar).format(date)}
    </time>
  )
}

export function formatMs(ms: number | null | undefined): string {
  if (ms === null || ms === undefined) return '–'
  const [size, unit] =
    ms < 1000 ? [1, 'ms'] : ms < 120_000 ? [1000, 's'] : ms < 7_200_000 ? [60_000, 'min'] : [3_600_000, 'h']
  const amount = ms / size
  return `${amount.toLocaleString(undefined, { maximumFractionDigits: amount < 10 ? 1 : 0 })}\u00a0${unit}`
}

export const msBetween = (from: string, to: string | null | undefined): number | undefined =>
  to ? Date.parse(to) - Date.parse(from) : undefined

export function To({ to, children }: { to: string; children: ReactNode }): ReactNode {
  return (
    <Anchor component={Link} to={to}>
      {children}
    </Anchor>
  )
}

/** The end of an id, since ids of the same minute start alike. */
export function Id({ id, to }: { id: string; to?: string }): ReactNode {
  const short = (
    <Text span inherit ff="monospace" title={id}>
      {id.slice(-8)}
    </Text>
  )
  return to ? <To to={to}>{short}</To> : short
}

export function Prose({ children, lines }: { children: ReactNode; lines?: number }): ReactNode {
  return (
    <Text lineClamp={lines} style={{ whiteSpace: 'pre-wrap', overflowWrap: 'anywhere' }}>
      {children}
    </Text>
  )
}

export function Copy({ text, label = 'Copy' }: { text: string; label?: string }): ReactNode {
  const { copy, copied } = useClipboard()
  return (
    <ActionIcon
      variant="subtle"
      color="gray"
      size="sm"
      aria-label={copied ? 'Copied' : label}
      title={label}
      onClick={() => copy(text)}
    >
      {copied ? <Check size={14} /> : <CopyIcon size={14} />}
    </ActionIcon>
  )
}
