import { setImmediate as yieldTurn } from 'node:timers/promises'

const longestWhole = 4000
const longestPiece = 2000
/** A section shorter than this stays with the next, so that no piece is a bare heading. */
const shortestPiece = 100
/** The lexer is given this much at a time, which bounds what awkward Markdown can cost. */
const lexedAtOnce = 16_000

/** Cuts text into parts of at most `most` characters, each at the best boundary in its second half. */
function* cut(text: string, most: number): Generator<string> {
  let rest = text
  while (rest.length > most) {
    const window = rest.slice(0, most)
    const ends = ['\n\n', '\n', '. ', '。', ' '].map((mark) => window.lastIndexOf(mark) + mark.length)
    const end = ends.find((at) => at > most / 2) ?? (/[\uD800-\uDBFF]$/.test(window) ? most - 1 : most)
    yield rest.slice(0, end)
    rest = rest.slice(end)
  }
  yield rest
}

/** A long text's pieces, cut at headings and then at paragraphs. A short text has none. */
export async function splitDocument(content: string): Promise<string[] | undefined> {
  if (content.length <= longestWhole) return undefined
  const { Lexer } = await import('marked')
  const blocksOf = (text: string): { type: string; raw: string }[] => {
    try {
      const blocks = new Lexer({ gfm: false }).blockTokens(text)
      // The lexer leaves out some text, such as a link's second definition.
      if (blocks.map(({ raw }) => raw).join('') === text) return blocks
    } catch (error) {
      // Quotes nested thousands deep overflow the stack.
      if (!(error instanceof RangeError)) throw error
    }
    return text.split(/(?<=\n\n)/).map((raw) => ({ type: 'paragraph', raw }))
  }
  const pieces: string[] = []
  let piece = ''
  for (const part of cut(content.replaceAll('\r\n', '\n'), lexedAtOnce)) {
    for (const { type, raw } of blocksOf(part)) {
      if (piece.length >= shortestPiece && (type === 'heading' || piece.length + raw.length > longestPiece)) {
        pieces.push(piece)
        piece = ''
      }
      const parts = [...cut(piece + raw, longestPiece)]
      piece = parts.pop() as string
      pieces.push(...parts)
    }
    await yieldTurn()
  }
  return [...pieces, piece].map((text) => text.trim()).filter(Boolean)
}
