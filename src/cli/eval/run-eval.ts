import { dirname, join, parse, resolve } from 'node:path'
import { undoList } from '../../db/throw-away-database.ts'
import { isRegression, readBaseline, writeBaseline } from '../../eval/baseline.ts'
import { Recording } from '../../eval/recording.ts'
import { type Run, runSuite, type TaskReport } from '../../eval/run-suite.ts'
import { readSuite, type Suite } from '../../eval/suite.ts'
import type { ChatModels } from '../../models/chat.ts'
import { readConfig } from '../config.ts'
import { harmless } from '../print.ts'
import { withProgress } from '../progress.ts'
import { chatModels } from '../settings/models.ts'
import type { Report } from './report.ts'
import { prepareStages } from './stages.ts'

export interface EvalOptions {
  update?: boolean
  record?: boolean
  replay?: boolean
}

export async function runEval(file: string, options: EvalOptions, signal: AbortSignal): Promise<Report> {
  const suite = readSuite(file)
  const stem = join(dirname(file), parse(file).name)
  const [baselineFile, repliesFile] = [`${stem}.baseline.json`, `${stem}.replies.yaml`]
  const baseline = readBaseline(baselineFile)
  const recording = options.replay ? Recording.read(repliesFile) : new Recording()
  const live = options.replay ? undefined : await liveModels(suite)
  const modelsFor: Run['modelsFor'] = (task, trial) =>
    live ? recording.recorder(task, trial, live) : recording.player(task, trial)
  const tasks = await runShowingProgress(resolve(dirname(file), suite.project), { suite, baseline, modelsFor, signal })

  const removed = [...baseline.keys()].filter((name) => !tasks.some((task) => task.name === name))
  const written: string[] = []
  if (tasks.some(({ error }) => error)) return { outcome: 'error', tasks, removed, written }
  if (options.record) {
    recording.write(repliesFile)
    written.push(repliesFile)
  }
  if (options.update) {
    writeBaseline(baselineFile, new Map(tasks.map(({ name, passed, trials }) => [name, { passed, trials }])))
    written.push(baselineFile)
  }
  const regressed = !options.update && tasks.some(({ change }) => isRegression(change))
  return { outcome: regressed ? 'regression' : 'ok', tasks, removed, written }
}

async function runShowingProgress(project: string, run: Omit<Run, 'withStage' | 'onTrial'>): Promise<TaskReport[]> {
  const { tasks, trials } = run.suite
  const { onClose, close } = undoList()
  try {
    const withStage = await prepareStages(run.suite, project, onClose)
    return await withProgress(
      'trials',
      async () => tasks.length * trials,
      (advance) => {
        const onTrial: Run['onTrial'] = (task, trial, verdict) => {
          advance(verdict === 'error' ? trials - trial + 1 : 1)
          if (!process.stderr.isTTY) console.error(harmless(`${task}, trial ${trial} of ${trials}: ${verdict}`))
        }
        return runSuite({ ...run, withStage, onTrial })
      },
    )
  } finally {
    await close()
  }
}

/** Of the environment, only the providers' settings are read. */
async function liveModels(suite: Suite): Promise<ChatModels> {
  const settings = Object.entries(process.env).filter(([name]) => /^ACTA_(OPENAI|ANTHROPIC|MODEL)_/.test(name))
  const models = await chatModels(readConfig({ ...Object.fromEntries(settings), DATABASE_URL: 'postgres://unused' }))
  for (const [id, agent] of Object.entries<Record<string, unknown>>(suite.agents)) {
    for (const field of ['model', 'large_model']) {
      if (field !== 'model' && !agent[field]) continue
      const provider = /^(openai|anthropic):./.exec(String(agent[field]))?.[1]
      if (provider && models?.providers.includes(provider)) continue
      const prefix = `ACTA_${provider?.toUpperCase()}`
      const advice = `Set ${prefix}_API_KEY or ${prefix}_BASE_URL, or use --replay.`
      throw suite.faultAt(['agents', id, field], provider ? advice : 'must be openai:NAME or anthropic:NAME.')
    }
  }
  return models as ChatModels
}
