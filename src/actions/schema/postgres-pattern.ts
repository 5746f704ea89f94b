import { type AST, RegExpParser } from '@eslint-community/regexpp'

/** The message is the part of the pattern that cannot be translated. */
export class UnsupportedPattern extends Error {}

/** PostgreSQL's own \d, \w and \s follow the locale. These are JavaScript's, with their complements. */
const classes = {
  digit: ['0-9', String.raw`\u0001-\u002f\u003a-\U0010ffff`],
  word: ['0-9A-Z_a-z', String.raw`\u0001-\u002f\u003a-\u0040\u005b-\u005e\u0060\u007b-\U0010ffff`],
  space: [
    String.raw`\u0009-\u000d\u0020\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff`,
    String.raw`\u0001-\u0008\u000e-\u001f\u0021-\u009f\u00a1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e` +
      String.raw`\u2030-\u205e\u2060-\u2fff\u3001-\ufefe\uff00-\U0010ffff`,
  ],
} as const

const maxRepeat = 255

/** The same pattern in PostgreSQL's dialect, which always reads text by code point. */
export function toPostgresPattern({ source, unicode }: RegExp): string {
  return either(new RegExpParser().parsePattern(source, 0, source.length, { unicode }).alternatives)
}

function either(alternatives: AST.Alternative[]): string {
  return alternatives.map(({ elements }) => elements.map(translate).join('')).join('|')
}

function translate(node: AST.Element): string {
  switch (node.type) {
    case 'Character':
      return character(node)
    case 'CharacterSet':
      return node.kind === 'any' ? String.raw`[^\n\r\u2028\u2029]` : `[${classMember(node)}]`
    case 'CharacterClass':
      if (node.elements.length === 0) break
      return `[${node.negate ? '^' : ''}${node.elements.map(classMember).join('')}]`
    case 'Group':
    case 'CapturingGroup':
      if (node.type === 'Group' && node.modifiers) break
      return `(?:${either(node.alternatives)})`
    case 'Quantifier': {
      const max = Number.isFinite(node.max) ? node.max : undefined
      if ((max ?? node.min) > maxRepeat) break
      return `(?:${translate(node.element)}){${node.min},${max ?? ''}}`
    }
    case 'Assertion':
      if (node.kind === 'start' || node.kind === 'end') return node.raw
      if (node.kind !== 'lookahead' && node.kind !== 'lookbehind') break
      return `(?${node.kind === 'lookbehind' ? '<' : ''}${node.negate ? '!' : '='}${either(node.alternatives)})`
  }
  throw new UnsupportedPattern(node.raw)
}

function classMember(node: AST.CharacterClassElement): string {
  if (node.type === 'Character') return character(node)
  if (node.type === 'CharacterClassRange') return `${character(node.min)}-${character(node.max)}`
  if (node.type === 'CharacterSet' && node.kind !== 'property') return classes[node.kind][node.negate ? 1 : 0]
  throw new UnsupportedPattern(node.raw)
}

function character({ value }: AST.Character): string {
  const text = String.fromCodePoint(value)
  if (!text.isWellFormed()) throw new UnsupportedPattern('an emoji or other surrogate pair without the u flag')
  return /[0-9A-Za-z]/.test(text) ? text : `\\U${value.toString(16).padStart(8, '0')}`
}
