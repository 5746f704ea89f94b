import { TextInput, type TextInputProps } from '@mantine/core'
import { useDebouncedCallback } from '@mantine/hooks'
import { type ReactNode, useEffect, useState } from 'react'
import { useSearchParams } from 'react-router'

export type Filters<Name extends string> = Partial<Record<Name, string>>

/** Filters that live in the URL. An empty value removes one. */
export function useFilters<Name extends string>(
  ...names: Name[]
): [Filters<Name>, (changes: Partial<Record<Name, string | null>>) => void] {
  const [search, setSearch] = useSearchParams()
  const filters = Object.fromEntries(names.flatMap((name) => (search.get(name) ? [[name, search.get(name)]] : [])))
  function change(changes: Partial<Record<Name, string | null>>): void {
    // From the address itself, since a delayed change may hold an older render's filters.
    const next = new URLSearchParams(location.search)
    for (const [name, value] of Object.entries<string | null | undefined>(changes)) {
      if (value) next.set(name, value)
      else next.delete(name)
    }
    setSearch(next, { replace: true })
  }
  return [filters as Filters<Name>, change]
}

interface TextFilterProps extends Omit<TextInputProps, 'value' | 'onChange'> {
  value: string | undefined
  onChange(value: string): void
}

/** Reports its text once typing rests. */
export function TextFilter({ value = '', onChange, ...props }: TextFilterProps): ReactNode {
  const [typed, setTyped] = useState(value)
  const report = useDebouncedCallback(onChange, 250)
  useEffect(() => setTyped((now) => (now.trim() === value ? now : value)), [value])
  return (
    <TextInput
      {...props}
      value={typed}
      onChange={({ currentTarget }) => {
        setTyped(currentTarget.value)
        report(currentTarget.value.trim())
      }}
    />
  )
}
