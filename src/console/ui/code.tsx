import { Box, Button, Code, Text } from '@mantine/core'
import { diffJson, diffLines } from 'diff'
import { stringify } from 'lossless-json'
import { type ReactNode, useMemo, useState } from 'react'
import { ExactNumber } from '../../client/index.ts'
import { Copy } from './values.tsx'

const shownAtFirst = 20_000
const contextLines = 3
const exact = [
  {
    test: (value: unknown) => value instanceof ExactNumber,
    stringify: (value: unknown) => (value as ExactNumber).digits,
  },
]

export const prettyJson = (value: unknown): string => stringify(value ?? null, undefined, 2, exact) ?? 'null'

function Frame({ children }: { children: ReactNode }): ReactNode {
  return (
    <Code
      block
      tabIndex={0}
      mah={420}
      pr={36}
      style={{ whiteSpace: 'pre-wrap', overflowWrap: 'anywhere', overflowY: 'auto' }}
    >
      {children}
    </Code>
  )
}

export function CodeBlock({ text }: { text: string }): ReactNode {
  const [isWhole, setWhole] = useState(false)
  return (
    <Box pos="relative">
      <Frame>{isWhole ? text : text.slice(0, shownAtFirst)}</Frame>
      <Box pos="absolute" top={6} right={10}>
        <Copy text={text} />
      </Box>
      {!isWhole && text.length > shownAtFirst && (
        <Button variant="subtle" size="compact-xs" onClick={() => setWhole(true)}>
          Show all {text.length.toLocaleString()} characters
        </Button>
      )}
    </Box>
  )
}

export function Json({ value }: { value: unknown }): ReactNode {
  return <CodeBlock text={useMemo(() => prettyJson(value), [value])} />
}

export function TextOrJson({ value }: { value: unknown }): ReactNode {
  return typeof value === 'string' ? <CodeBlock text={value} /> : <Json value={value} />
}

function folded(text: string): string {
  const lines = text.split(/(?<=\n)/)
  return lines.length > 3 * contextLines
    ? [...lines.slice(0, contextLines), '…\n', ...lines.slice(-contextLines)].join('')
    : text
}

interface TextDiffProps {
  before: string
  after: string
  /** A line that only gains or loses its comma has not changed. */
  isJson?: boolean
}

export function TextDiff({ before, after, isJson }: TextDiffProps): ReactNode {
  const changes = useMemo(() => {
    const texts = [before && `${before}\n`, after && `${after}\n`] as const
    const options = { timeout: 300 }
    return isJson ? diffJson(...texts, options) : diffLines(...texts, options)
  }, [before, after, isJson])
  if (before === after) return <Text c="dimmed">No difference.</Text>
  if (!changes) return <CodeBlock text={after} />
  let offset = 0
  return (
    <Frame>
      {changes.map(({ value, added, removed }) => {
        const [sign, color] = added ? ['+', 'green'] : removed ? ['-', 'red'] : [' ']
        offset += value.length
        return (
          <Text key={offset} span inherit display="block" c={color} bg={color && `var(--mantine-color-${color}-light)`}>
            {(color ? value : folded(value)).replace(/^(?=.)/gm, `${sign} `)}
          </Text>
        )
      })}
    </Frame>
  )
}

/** `before` is null or undefined for what did not exist. */
export function JsonDiff({ before, after }: { before: unknown; after: unknown }): ReactNode {
  return (
    <TextDiff
      isJson
      before={before === null || before === undefined ? '' : prettyJson(before)}
      after={prettyJson(after)}
    />
  )
}
