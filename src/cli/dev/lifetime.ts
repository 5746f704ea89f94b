/** The parts of a running `acta dev`, and the reason to stop them. */
export class Lifetime {
  readonly #controller = new AbortController()
  readonly signal: AbortSignal = this.#controller.signal
  /** Disposing of it stops the parts, the last started first. */
  readonly parts: AsyncDisposableStack = new AsyncDisposableStack()
  /** Set when a part failed, rather than the user asking to stop. */
  fault: unknown

  /** Resolves once there is a reason to stop. */
  readonly ended: Promise<void> = new Promise((resolve) => this.signal.addEventListener('abort', () => resolve()))

  constructor() {
    // A repeated signal changes nothing: npm forwards the Ctrl-C that the terminal has already sent.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => this.end())
    // A closed terminal or pipe fails every write, which must not cut the shutdown short.
    for (const stream of [process.stdout, process.stderr]) stream.on('error', () => this.end())
  }

  /** Only the first reason counts: whatever fails after it is its consequence. */
  end(fault?: unknown): void {
    if (this.signal.aborted) return
    this.fault = fault
    this.#controller.abort()
  }

  /** Waits for a step that starts no process, unless the end comes first. */
  async during<Result>(step: Promise<Result>): Promise<Result> {
    await Promise.race([step, this.ended])
    this.signal.throwIfAborted()
    return step
  }
}
