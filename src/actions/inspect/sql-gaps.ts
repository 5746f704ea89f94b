/** Stands for a `${…}`. SQL cannot hold this character. */
const gap = '\0'

/** Words come before quotes, so that the `e` of `like'…'` and the `$` of `a$b$` start nothing. */
const token = new RegExp(
  [
    String.raw`(?<comment>--[^\r\n]*)|(?<opening>/\*)`,
    String.raw`(?<escaped>[eE]'(?:[^'\\]|\\[^]|'')*')`,
    String.raw`[\p{L}_][\p{L}\d_$]*`,
    String.raw`(?<quoted>'[^']*'|"[^"]*"|(?<tag>\$(?:[\p{L}_][\p{L}\d_]*)?\$)[^]*?\k<tag>)`,
    gap,
  ].join('|'),
  'gu',
)

export type GapPlace = 'code' | 'quoted' | 'commented'

/** Where each `${…}` between these pieces of a `sql` template falls, as PostgreSQL would read the text. */
export function placeGaps(pieces: string[]): GapPlace[] {
  const text = pieces.join(gap)
  const places: GapPlace[] = []
  token.lastIndex = 0
  for (let match = token.exec(text); match; match = token.exec(text)) {
    const { comment, opening, escaped, quoted } = match.groups ?? {}
    if (opening) token.lastIndex = endOfBlockComment(text, match.index)
    const place = comment || opening ? 'commented' : escaped || quoted ? 'quoted' : 'code'
    for (const char of text.slice(match.index, token.lastIndex)) if (char === gap) places.push(place)
  }
  return places
}

/** Block comments nest. */
function endOfBlockComment(text: string, start: number): number {
  let depth = 0
  for (const mark of text.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark[0] === '/*' ? 1 : -1
    if (depth === 0) return start + mark.index + 2
  }
  return text.length
}
