// What a model predicts, and how well.
import { entryNames, plainArray, type Site, widthOf } from '../core/arrays.js';
import { listed, type Warning } from '../core/errors.js';
import { checked, randomSeed, whole } from '../core/options.js';
import { drainSliced, type Job } from '../core/task.js';
import { type AnyModel, asModel, milliseconds, type Target, targetOf } from '../model/target.js';
import { type AsyncOptions, asyncRules, runJob } from '../workers/jobs.js';
import { appendDraws, type DrawsReport, drawsOf, type HasDraws, packDraws, type Samples, type Trace } from './draws.js';
import { summarise } from './summary.js';

/** Runs a task that streams `count` draws with their sites, and whose result is its warnings. */
export async function collectSamples(
  target: Target,
  { command, args }: Job,
  count: number,
  { seed = randomSeed(), onProgress, signal, workers }: AsyncOptions,
): Promise<Samples> {
  const samples: Trace = {};
  let sites: Site[] = [];
  const warnings = await runJob<Warning[] | undefined, DrawsReport & { sites: Site[] }>(
    { command, model: target.model, args: { ...args, seed } },
    {
      signal,
      workers,
      estimate: () => milliseconds(target, 5 * count),
      onReport(report, fraction) {
        sites = report.sites;
        appendDraws(samples, sites, report.draws);
        onProgress?.({ fraction });
      },
    },
  );
  return { samples, sites, seed, warnings: warnings ?? [] };
}

/** Draws of every site and every observation from the prior; 1000 by default. */
export async function priorPredictive(
  model: AnyModel,
  options: AsyncOptions & { nSamples?: number } = {},
): Promise<Samples> {
  const { nSamples: count = 1000, ...rest } = checked('priorPredictive', options, {
    nSamples: whole(1),
    ...asyncRules,
  });
  const target = targetOf('priorPredictive', asModel('priorPredictive', model));
  return collectSamples(
    target,
    { command: 'predictive', args: { fromPrior: true, count, draws: new Float64Array() } },
    count,
    rest,
  );
}

function freeDraws(owner: string, model: AnyModel, result: HasDraws) {
  const target = targetOf(owner, asModel(owner, model));
  const draws = drawsOf(owner, result);
  const free = target.sites.filter((site) => site.free);
  return { target, draws, free, args: { draws: packDraws(owner, draws, free), count: draws.count } };
}

/** A draw of every observation for each draw of a run. */
export async function posteriorPredictive(
  model: AnyModel,
  run: HasDraws,
  options: AsyncOptions = {},
): Promise<Samples> {
  const settings = checked('posteriorPredictive', options, asyncRules);
  const { target, args } = freeDraws('posteriorPredictive', model, run);
  return collectSamples(target, { command: 'predictive', args }, args.count, settings);
}

export interface Loo {
  /** The expected log predictive density, its standard error, and the effective number of parameters. */
  elpd: number;
  se: number;
  pLoo: number;
  /** For each observation. */
  names: string[];
  pointwise: number[];
  khat: number[];
  warnings: Warning[];
}

interface LooResult extends Pick<Loo, 'elpd' | 'se' | 'pLoo'> {
  sites: Site[];
  pointwise: Float64Array;
  khat: Float64Array;
  threshold: number;
}

/** Leave-one-out cross-validation by Pareto-smoothed importance sampling. */
export async function loo(model: AnyModel, run: HasDraws, options: AsyncOptions = {}): Promise<Loo> {
  const { signal, workers, onProgress } = checked('loo', options, asyncRules);
  const { target, draws, free, args } = freeDraws('loo', model, run);
  // The draws' relative efficiency sets the length of the tail. (sd / mcse)² is the ESS of a mean.
  const rows = await drainSliced(summarise(draws, free), signal);
  const efficiency = rows.reduce((sum, { sd, mcse }) => sum + (sd / mcse) ** 2, 0) / widthOf(free) / draws.count || 1;
  const { sites, pointwise, khat, threshold, ...totals } = await runJob<LooResult>(
    { command: 'loo', model: target.model, args: { ...args, efficiency } },
    {
      signal,
      workers,
      estimate: () => milliseconds(target, 10 * draws.count),
      onReport: (_, fraction) => onProgress?.({ fraction }),
    },
  );
  const names = entryNames(sites);
  const doubtful = names.filter((_, i) => !(khat[i] <= threshold));
  const message = `k̂ is above ${threshold.toFixed(2)} for ${listed(doubtful)}, so leaving those out cannot be estimated from these draws. Use a likelihood with heavier tails, or refit without them.`;
  const warnings = doubtful.length > 0 ? [{ code: 'high-khat', message }] : [];
  return { ...totals, names, pointwise: plainArray(pointwise), khat: plainArray(khat), warnings };
}
