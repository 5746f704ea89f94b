import { type ChangeEvent, useState } from 'react'

interface Binding {
  value: string
  onChange(event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement>): void
}

/** A form's text fields: their values, and the props that bind one. */
export function useFields<Name extends string>(
  initial: Record<Name, string>,
): [Record<Name, string>, (name: Name) => Binding] {
  const [values, setValues] = useState(initial)
  const bind = (name: Name): Binding => ({
    value: values[name],
    onChange: ({ currentTarget: { value } }) => setValues((before) => ({ ...before, [name]: value })),
  })
  return [values, bind]
}

export const linesOf = (text: string): string[] =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)

/** For a select whose empty choice filters nothing. */
export const anyOf = (values: readonly string[]): { value: string; label: string }[] => [
  { value: '', label: 'Any' },
  ...values.map((value) => ({ value, label: value.replaceAll('_', ' ') })),
]
