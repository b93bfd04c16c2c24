// A posterior with several modes. Each is sampled by itself, and they are weighted by their evidence.

import { flatValues, mapValues, type Site } from '../core/arrays.js';
import { refuse, type Warning } from '../core/errors.js';
import { mean, sum } from '../core/numbers.js';
import { callback, type Rules, randomSeed, whole } from '../core/options.js';
import { ownTurn } from '../core/task.js';
import { call } from '../core/wasm.js';
import type { Fitted } from '../fitting/fit.js';
import type { ModelJSON } from '../model/description.js';
import type { Model } from '../model/model.js';
import { milliseconds, type Target, targetOf } from '../model/target.js';
import { drawsOf, packDraws } from '../results/draws.js';
import { selectDraws } from '../results/summary.js';
import { type AsyncOptions, asyncRules, runJobs } from '../workers/jobs.js';
import type { Batch, Run, Stats } from './run.js';
import { sample } from './sample.js';
import { type Lengths, lengthRules, type Tuning, tuningRules } from './settings.js';

/** What a whole job lets its caller say about sampling. */
export interface ModeSampling extends Tuning, Lengths {
  /** For each mode; 4 by default. */
  chains?: number;
  /** The most modes to sample; 8 by default. */
  maxModes?: number;
  /** Receives draws as they are made. `mode` counts the peaks in the order in which they are sampled. */
  onDraws?: (batch: Batch & { mode: number }) => void;
}

export const modeRules: Rules<ModeSampling & AsyncOptions> = {
  chains: whole(1, 1024),
  maxModes: whole(1, 1000),
  ...lengthRules,
  ...tuningRules,
  onDraws: callback,
  ...asyncRules,
};

export interface Mode<Start extends Fitted = Fitted> {
  /** The mode's highest peak. */
  fit: Start;
  /** Its share of the posterior. */
  weight: number;
  logEvidence: number;
  run: Run;
}

/** Draws from the modes by weight. `stats.mode` is each draw's place in `modes`. */
export interface ModalRun extends Run {
  stats: Stats & { mode: number[] };
}

export interface Modes<Start extends Fitted = Fitted> {
  /** The heaviest first. */
  modes: Mode<Start>[];
  run: ModalRun;
  warnings: Warning[];
}

interface Peak<Start extends Fitted = Fitted> {
  fit: Start;
  /** The Laplace approximation, in the free sites' own values. */
  centre: Float64Array;
  periods: Float64Array;
  covariance: Float64Array;
  logProb: number;
  logEvidence: number;
  isReliable: boolean;
}

/** A peak with less of the posterior than this is not sampled. */
const LEAST_WEIGHT = 1e-3;
/** By how much the Laplace approximation is allowed to understate ln Z, when peaks are first sifted. */
const LAPLACE_MARGIN = 5;
const EVIDENCE_DRAWS = 600;
const BRIDGE_DRAWS = 2000;

const heaviestFirst = <Each extends { logEvidence: number }>(all: Each[]) =>
  all.sort((a, b) => b.logEvidence - a.logEvidence);

function weightsOf(all: readonly { logEvidence: number }[]): number[] {
  const most = Math.max(...all.map((each) => each.logEvidence));
  const relative = all.map((each) => Math.exp(each.logEvidence - most));
  const total = sum(relative);
  return relative.map((value) => value / total);
}

function distances({ centre, periods, covariance }: Peak, points: Float64Array): Float64Array {
  return call('distancesFromPeak', { centre, periods, covariance, points });
}

async function weigh<Start extends Fitted>(
  target: Target,
  fits: readonly Start[],
  nSamples: number,
  options: AsyncOptions,
): Promise<Peak<Start>[]> {
  const { seed, signal, workers, onProgress } = options;
  const results = await runJobs<Omit<Peak, 'fit'> & { failure?: string }>(
    fits.map(({ values }) => ({
      command: 'peak',
      model: target.model,
      args: { values: flatValues('a fit', values), nSamples, seed },
    })),
    {
      signal,
      workers,
      estimate: () => milliseconds(target, fits.length * (200 + 2 * nSamples)),
      onReport: (_, fraction) => onProgress?.({ fraction }),
    },
  );
  const peaks = results.map((peak, i) => ({ ...peak, fit: fits[i] })).filter((peak) => peak.logEvidence > -Infinity);
  if (peaks.length === 0) refuse(results[0]?.failure ?? 'no fit has a finite density, so there is nothing to sample');
  return heaviestFirst(peaks);
}

/** The peaks that may matter, each just once, with their importance-corrected evidence. */
async function distinctPeaks<Start extends Fitted>(
  target: Target,
  fits: readonly Start[],
  most: number,
  options: AsyncOptions,
) {
  const all = fits.length === 1 ? [] : await weigh(target, fits, 0, { ...options, onProgress: undefined });
  const distinct: Peak<Start>[] = [];
  for (const peak of all) {
    if (peak.logEvidence < all[0].logEvidence + Math.log(LEAST_WEIGHT) - LAPLACE_MARGIN) break;
    const isSame = (other: Peak) => distances(peak, other.centre)[0] < 1 && distances(other, peak.centre)[0] < 1;
    if (!distinct.some(isSame)) distinct.push(peak);
  }
  const leading = fits.length === 1 ? fits : distinct.slice(0, most).map((peak) => peak.fit);
  return heaviestFirst([...(await weigh(target, leading, EVIDENCE_DRAWS, options)), ...distinct.slice(most)]);
}

/** Tells whether a run spent time on a peak that has this share of the posterior. */
function visitsOf(run: Run, free: Site[]): (peak: Peak, weight: number) => boolean {
  const points = packDraws('the modes', drawsOf('the modes', run), free);
  return (peak, weight) => {
    // About half of a peak's own draws are this near, and none is above its top.
    const near = distances(peak, points).filter(
      (distance, draw) => distance < peak.centre.length && run.stats.logProb[draw] < peak.logProb + 0.5,
    );
    return near.length >= Math.max(2, 0.05 * weight * run.stats.logProb.length);
  };
}

/** Where importance sampling from a peak does not cover a mode, its own draws weigh it. */
async function reweigh(target: Target, modes: Mode[], { seed, signal, workers }: AsyncOptions): Promise<void> {
  const jobs = modes.map(({ run }) => {
    const all = drawsOf('the modes', run);
    const stride = Math.ceil(all.count / BRIDGE_DRAWS);
    const thinned = selectDraws(all, (draw) => draw % stride === 0);
    return {
      command: 'bridgeEvidence',
      model: target.model,
      args: { draws: packDraws('the modes', thinned, target.sites), seed },
    };
  });
  const estimate = () => milliseconds(target, jobs.length * BRIDGE_DRAWS);
  (await runJobs<number>(jobs, { signal, workers, estimate })).forEach((value, i) => {
    if (Number.isFinite(value)) modes[i].logEvidence = value;
  });
}

/** Every chain goes through the modes in the same order, which no thinning falls in step with. */
function mixed(modes: Mode[], seed: number, warnings: Warning[]): ModalRun {
  const GOLDEN = (Math.sqrt(5) - 1) / 2;
  const runs = modes.map(({ run }) => run);
  const [first] = runs;
  const mode = first.stats.logProb.map((_, draw) => {
    let left = (((draw % first.nSamples) + 0.5) * GOLDEN) % 1;
    let index = 0;
    while (index < modes.length - 1 && left >= modes[index].weight) left -= modes[index++].weight;
    return index;
  });
  const picked = <Columns extends Record<string, unknown[]>>(columnsOf: (run: Run) => Columns) =>
    mapValues(columnsOf(first), (_, name) => mode.map((index, draw) => columnsOf(runs[index])[name][draw])) as Columns;
  const stats = { ...picked((run) => run.stats), mode };
  return {
    ...first,
    trace: picked((run) => run.trace),
    stats,
    acceptanceRate: mean(stats.acceptance),
    nGradients: sum(runs.map((run) => run.nGradients)),
    nDivergent: sum(runs.map((run) => run.nDivergent)),
    seed,
    warnings,
  };
}

function modeWarnings(modes: Mode[], unsampled: number): Warning[] {
  const percent = (weight: number) => `${Number((100 * weight).toPrecision(2))}%`;
  // A slight mode keeps its warnings to its own run.
  const notable = modes.filter(({ weight }) => weight >= 0.01);
  const warnings = notable.flatMap(({ run, weight }, index) =>
    notable.length === 1
      ? run.warnings
      : run.warnings.map(({ code, message }) => ({ code, message: `Mode ${index} (${percent(weight)}): ${message}` })),
  );
  if (modes[0].weight < 0.99) {
    warnings.unshift({
      code: 'several-modes',
      message: `The data allow ${modes.length} separate solutions, with weights ${modes.map(({ weight }) => percent(weight)).join(', ')}. Quote each of the modes, not an average of them.`,
    });
  }
  if (unsampled > 0.01) {
    warnings.unshift({
      code: 'unsampled-modes',
      message: `Further peaks, with about ${percent(unsampled)} of the posterior, were not sampled. Raise maxModes, or narrow the priors.`,
    });
  }
  return warnings;
}

/**
 * Samples around each of some fits, which may repeat a peak or be negligible. Chains start from the Gauss–Newton
 * matrix, and keep it unless their draws contradict it. Peaks that chains cross between are one mode.
 * `complete` may add modes that follow from the sampled ones by a symmetry.
 */
export async function sampleModes<Start extends Fitted>(
  model: Model | ModelJSON,
  fits: readonly Start[],
  options: ModeSampling & AsyncOptions & { complete?: (sampled: Mode<Start>[]) => Mode<Start>[] } = {},
): Promise<Modes<Start>> {
  const { complete, maxModes = 8, seed = randomSeed(), onProgress, onDraws, ...sampling } = options;
  const shared = { seed, signal: sampling.signal, workers: sampling.workers };
  const target = targetOf('the modes', model);
  const free = target.sites.filter((site) => site.free);
  const WEIGHING = 0.1;
  const peaks = await distinctPeaks(target, fits, 2 * maxModes, {
    ...shared,
    onProgress: ({ fraction }) => onProgress?.({ fraction: WEIGHING * fraction }),
  });
  const weights = weightsOf(peaks);
  const owners: (Mode<Start> | undefined)[] = peaks.map(() => undefined);
  const isWaiting = (i: number) => !owners[i] && weights[i] >= Math.min(LEAST_WEIGHT, weights[0]);
  const modes: Mode<Start>[] = [];

  for (let i = 0, turn = 0, done = WEIGHING; i < peaks.length && turn < maxModes; i++) {
    if (!isWaiting(i)) continue;
    const share = (1 - done) / Math.min(maxModes - turn, peaks.filter((_, j) => isWaiting(j)).length);
    const run = await sample(model, {
      ...sampling,
      init: peaks[i].fit,
      seed: (seed + turn) % Number.MAX_SAFE_INTEGER,
      onDraws: onDraws && ((batch) => onDraws({ ...batch, mode: turn })),
      onProgress: ({ fraction }) => onProgress?.({ fraction: done + share * fraction }),
    });
    const visited = [i];
    const visits = peaks.length > 1 && visitsOf(run, free);
    for (let j = 0; visits && j < peaks.length; j++) {
      await ownTurn();
      if (j !== i && visits(peaks[j], weights[j])) visited.push(j);
    }
    // Chains that ran into a mode which is already sampled add nothing to it.
    const known = visited.map((j) => owners[j]).find(Boolean);
    const owner = known ?? { fit: peaks[i].fit, weight: 1, logEvidence: peaks[i].logEvidence, run };
    if (!known) modes.push(owner);
    for (const j of visited) owners[j] ??= owner;
    done += share;
    turn++;
  }

  const isRough = (mode: Mode) =>
    peaks.some((peak, i) => owners[i] === mode && (peak.fit !== mode.fit || !peak.isReliable));
  await reweigh(target, modes.filter(isRough), shared);
  if (complete) modes.splice(0, modes.length, ...complete(modes));
  weightsOf(heaviestFirst(modes)).forEach((weight, i) => {
    modes[i].weight = weight;
  });
  const warnings = modeWarnings(modes, sum(weights.filter((_, i) => !owners[i])));
  onProgress?.({ fraction: 1 });
  return { modes, run: mixed(modes, seed, [...warnings]), warnings };
}
