import { type CSSVariablesResolver, createTheme, type MantineThemeOverride } from '@mantine/core'

export const theme: MantineThemeOverride = createTheme({
  primaryColor: 'indigo',
  primaryShade: { light: 8, dark: 8 },
  defaultRadius: 'md',
  respectReducedMotion: true,
  headings: { fontWeight: '600' },
  components: {
    Anchor: { defaultProps: { inherit: true } },
    Badge: { defaultProps: { variant: 'light', radius: 'sm', tt: 'none', fw: 600, miw: 'max-content' } },
    Modal: { defaultProps: { centered: true, closeButtonProps: { 'aria-label': 'Close' } } },
    Notification: { defaultProps: { closeButtonProps: { 'aria-label': 'Close' } } },
    Table: { defaultProps: { verticalSpacing: 8, fz: 'sm' } },
    Text: { defaultProps: { size: 'sm' } },
  },
})

const mix = (color: string, shade: number, other: string, percent: number): string =>
  `color-mix(in srgb, var(--mantine-color-${color}-${shade}), ${other} ${percent}%)`

/** Mantine's own text colours fall short of WCAG's contrast. */
export const readableColors: CSSVariablesResolver = ({ colors }) => {
  const hues = Object.keys(colors).filter((color) => color !== 'dark')
  const textIn = (shade: number, other: string, percent: number): Record<string, string> =>
    Object.fromEntries(
      hues.flatMap((color) =>
        ['text', 'light-color', 'outline'].map((use) => [
          `--mantine-color-${color}-${use}`,
          mix(color, shade, other, percent),
        ]),
      ),
    )
  const filled = Object.fromEntries(
    ['red', 'green', 'teal', 'orange'].flatMap((color) => [
      [`--mantine-color-${color}-filled`, mix(color, 9, 'black', 15)],
      [`--mantine-color-${color}-filled-hover`, mix(color, 9, 'black', 30)],
    ]),
  )
  return {
    variables: {},
    light: {
      ...textIn(9, 'black', 30),
      ...filled,
      '--mantine-color-dimmed': '#5c636b',
      '--mantine-color-placeholder': '#6c737b',
      '--mantine-color-error': 'var(--mantine-color-red-9)',
    },
    dark: {
      ...textIn(2, 'white', 10),
      ...filled,
      '--mantine-color-dimmed': '#aeb2b8',
      '--mantine-color-placeholder': '#a0a4aa',
      '--mantine-color-anchor': 'var(--mantine-color-indigo-3)',
      '--mantine-color-error': 'var(--mantine-color-red-4)',
    },
  }
}
