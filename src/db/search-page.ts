import type { Page } from '../base/fields.ts'

const searchMs = 100

export interface Paging {
  limit: number
  cursor?: string
}

/** `edge` is the cursor at which the window ended, if rows lie beyond it. */
export type Found<Item> = Page<Item> & { edge: string | undefined }

/** Fills a page from one window after another. A search that runs out of time gives a short or empty page, with a cursor. */
export async function searchPage<Item>(
  { limit, cursor }: Paging,
  scan: (paging: Paging) => Promise<Found<Item>>,
): Promise<Page<Item>> {
  const deadline = performance.now() + searchMs
  const items: Item[] = []
  while (true) {
    const began = performance.now()
    const { items: found, next_cursor, edge } = await scan({ cursor, limit: limit - items.length })
    items.push(...found)
    const now = performance.now()
    const hasTimeForAnother = now + (now - began) < deadline
    // A window with a cursor of its own has filled the page, by count or by size.
    if (next_cursor || !edge || items.length === limit || !hasTimeForAnother) {
      return { items, next_cursor: next_cursor ?? edge ?? null }
    }
    cursor = edge
  }
}
