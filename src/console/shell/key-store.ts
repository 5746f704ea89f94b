import { useSyncExternalStore } from 'react'

const name = 'acta-key'
const watchers = new Set<() => void>()

const savedKey = (): string | null => sessionStorage.getItem(name) ?? localStorage.getItem(name)

/** Unless it is `lasting`, the key is gone when the tab closes. */
export function saveKey(key: string | null, lasting = false): void {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(name)
  if (key) (lasting ? localStorage : sessionStorage).setItem(name, key)
  for (const watcher of watchers) watcher()
}

function watch(watcher: () => void): () => void {
  watchers.add(watcher)
  // Signing out in one tab signs out the others.
  addEventListener('storage', watcher)
  return () => {
    watchers.delete(watcher)
    removeEventListener('storage', watcher)
  }
}

export const useSavedKey = (): string | null => useSyncExternalStore(watch, savedKey)
