/** Runs `work` under a progress bar on standard error. Where that is no terminal, nothing is drawn or counted. */
export async function withProgress<Result>(
  unit: string,
  countTotal: () => Promise<number>,
  work: (advance: (count: number) => void) => Promise<Result>,
): Promise<Result> {
  if (!process.stderr.isTTY) return work(() => {})
  const { SingleBar, Presets } = (await import('cli-progress')).default
  const format = `{bar} {percentage}%  {value}/{total} ${unit}  {eta_formatted} left`
  // Without `linewrap` it turns wrapping off, and an interrupt would leave the terminal so.
  const bar = new SingleBar({ format, stream: process.stderr, linewrap: true }, Presets.shades_classic)
  bar.start(await countTotal(), 0)
  try {
    return await work((count) => bar.increment(count))
  } finally {
    // Stopping restores the saved cursor. Saved at the start, later text would overwrite lines printed since.
    process.stderr.write('\x1b7')
    bar.stop()
  }
}
