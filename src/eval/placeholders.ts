const id = /\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32})\b/g
const time = /\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d(?::\d\d)?)?/g
/** It depends on the clock, and on how far other subtasks have come. */
const budget = /\s*\[Budget left: [^\]]*\]$/

/** Stands in for what differs from run to run in one request, so that a reply can name this run's values. */
export class Placeholders {
  readonly #ids: string[] = []
  /** One for each mention, since two moments may be equal in one run and not in the next. */
  readonly #times: string[] = []

  maskRequest(text: string): string {
    return text
      .replace(id, (value) => `<id:${this.#ids.indexOf(value) + 1 || this.#ids.push(value)}>`)
      .replace(time, (value) => `<time:${this.#times.push(value)}>`)
      .replace(budget, '')
  }

  /** A value that the request did not hold is the model's own, and stays. */
  maskReply(text: string): string {
    const mask = (kind: string, seen: string[]) => (value: string) =>
      seen.includes(value) ? `<${kind}:${seen.indexOf(value) + 1}>` : value
    return text.replace(id, mask('id', this.#ids)).replace(time, mask('time', this.#times))
  }

  fillReply(text: string): string {
    return text.replace(
      /<(id|time):(\d+)>/g,
      (whole, kind: string, place: string) => (kind === 'id' ? this.#ids : this.#times)[Number(place) - 1] ?? whole,
    )
  }
}
