import { saveKey } from './key-store.ts'

const tokenInAddress = (): string | null => new URLSearchParams(location.hash.slice(1)).get('sign-in')

/** A link pasted into a tab that shows the console changes only the fragment, which loads nothing. */
export function reloadOnLink(): void {
  addEventListener('hashchange', () => tokenInAddress() && location.reload())
}

/** Trades the token in the address, if there is one, for its key. Returns why that failed. */
export async function redeemLink(): Promise<string | undefined> {
  const token = tokenInAddress()
  if (!token) return undefined
  history.replaceState(null, '', location.pathname + location.search)
  try {
    const headers = { 'content-type': 'application/json' }
    const response = await fetch('/sign-in', { method: 'POST', headers, body: JSON.stringify({ token }) })
    const { key, detail } = (await response.json()) as { key?: string; detail?: string }
    if (key) saveKey(key, true)
    return detail
  } catch {
    return 'The server cannot be reached.'
  }
}
