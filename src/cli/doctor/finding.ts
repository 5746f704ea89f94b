export interface Finding {
  /** `warn`: it may be meant. `skip`: an earlier failure keeps this check from running. */
  status: 'ok' | 'warn' | 'fail' | 'skip'
  message: string
  fix?: string
  details?: string[]
}

export const ok = (message: string): Finding => ({ status: 'ok', message })
