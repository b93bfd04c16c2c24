// Which coordinates fitOrbit samples in. They all give the same posterior, at very different costs.
import { median, portable, sum } from '../../core/numbers.js';
import { ownTurn } from '../../core/task.js';
import { Distribution } from '../../model/distributions.js';
import type { Model } from '../../model/model.js';
import { summary } from '../../results/summary.js';
import type { Run } from '../../sampling/run.js';
import { sample } from '../../sampling/sample.js';
import type { AsyncOptions } from '../../workers/jobs.js';
import type { Chart } from './elements.js';
import { cloudOf, mirrored } from './mirror.js';
import { allowsChart, orbitModel } from './model.js';
import { predictOrbit } from './predict.js';
import { isMirrored, type Problem, spanOf } from './problem.js';
import type { Start } from './starts.js';

export interface Peaks {
  /** The heaviest first. */
  values: Start[];
  /** The first peak's widths in two coordinates from the one named, with the others held or free. */
  width(kind: 'conditional' | 'marginal', first: string): number[];
}

/** The mean time of the velocities, each weighted by what it says about the phase. */
export function timeOfBestPhase({ series, seriesSites, tRef }: Problem, best: Start): number {
  const step = best.period / 1e4;
  let [weights, moment] = [0, 0];
  series.forEach(({ mjd, dRv, star }, i) => {
    const [before, after] = [0, step].map(
      (shift) =>
        predictOrbit(
          best,
          mjd.map((time) => time + shift),
        )[star === 'primary' ? 'rv1' : 'rv2'] ?? [],
    );
    mjd.forEach((time, row) => {
      const weight = (after[row] - before[row]) ** 2 / (dRv[row] ** 2 + best[seriesSites[i].jitter] ** 2);
      weights += weight;
      moment += weight * (time - tRef);
    });
  });
  return tRef + portable(moment / weights || 0);
}

/** From the likeliest to suit. */
function chartsFor(problem: Problem, peaks: Peaks): Chart[] {
  const { priors, reference, tRef, series } = problem;
  const [best] = peaks.values;
  const isEccentric = priors.ecc instanceof Distribution;
  // Bending e over its whole width would bend its correlations, and bending it over its conditional width leaves a spike.
  const [held, free] = (['conditional', 'marginal'] as const).map((kind) => Math.min(...peaks.width(kind, 'ecc')));
  const softening = isEccentric ? Math.min(0.3, Math.sqrt(held * free)) : 0;
  const ringWidth = Math.max(0.02, Math.min(0.25, median(peaks.width('marginal', 'meanAnomaly_vec[0]'))));
  const elements: Chart = { kind: 'elements', softening, ringWidth, retrograde: best.inc > 90 };
  const charts =
    series.length > 0 ? [{ ...elements, lead: timeOfBestPhase(problem, best) - tRef }, elements] : [elements];
  if (!reference || !isEccentric || !(priors.period instanceof Distribution) || spanOf(problem) > 2 * best.period)
    return charts;
  const time = (best.period / (2 * Math.PI)) * portable((reference.sep / best.a_mas) ** 1.5);
  const state: Chart = { ...elements, kind: 'state', length: reference.sep, time };
  if (series.length > 0) return [...charts, state];
  // This arc covers half of the posterior, and the other half is its mirror image.
  const arc: Chart[] = isMirrored(problem) ? [{ ...state, kind: 'arc', time: 2 * time, node: best.Omega }] : [];
  return [...arc, state, ...charts];
}

function pilot(model: Model, values: Start, options: AsyncOptions): Promise<Run> {
  return sample(model, {
    ...options,
    chains: 2,
    nWarmup: 150,
    nSamples: 150,
    maxTreeDepth: 7,
    init: { values },
  });
}

/** A broad posterior has bumps that are no modes of their own. Of those that chains wander between, one is kept. */
async function separated(
  problem: Problem,
  model: Model,
  peaks: Start[],
  first: Run,
  options: AsyncOptions,
): Promise<Start[]> {
  const MOST_PILOTS = 8;
  const cloudAround = (run: Run) => {
    const covers = cloudOf(run);
    return (values: Start) => covers(values) || (isMirrored(problem) && covers(mirrored(values, problem)));
  };
  const clouds = [cloudAround(first)];
  const kept = peaks.slice(0, 1);
  for (const values of peaks.slice(1)) {
    if (clouds.some((covers) => covers(values))) continue;
    if (clouds.length < MOST_PILOTS) {
      const covers = cloudAround(await pilot(model, values, options));
      clouds.push(covers);
      if (kept.some(covers)) continue;
    }
    kept.push(values);
  }
  return kept;
}

/** Short runs show which chart needs the fewest gradients for an effective draw, and how much its posterior bends. */
export async function chooseModel(
  problem: Problem,
  peaks: Peaks,
  phaseCentre: number,
  options: AsyncOptions,
): Promise<{ model: Model; chart?: Chart; starts: Start[]; targetAcceptance?: number }> {
  const [GAUSSIAN_STEPS, FAIR_COST, HARD_COST] = [10, 40, 100];
  const hasEdges = ['ecc', 'a_mas', 'inc', 'omega', 'Omega', 'meanAnomaly'].some((name) => problem.given.has(name));
  const tried: { model: Model; chart?: Chart; run: Run; cost: number }[] = [];
  // The elements' own coordinates come last. They help where a posterior leans on the edge of a prior.
  for (const chart of [...(allowsChart(problem) ? chartsFor(problem, peaks) : []), undefined]) {
    if (tried.some(({ cost }) => cost < (chart ? FAIR_COST : HARD_COST) || (!chart && !hasEdges))) break;
    await ownTurn();
    const model = orbitModel(problem, { chart, phaseCentre });
    const run = await pilot(model, peaks.values[0], options);
    const gradients = sum(run.stats.nSteps);
    const free = summary(run).filter(({ name }) => problem.priors[name] instanceof Distribution);
    const cost = (gradients / (Math.min(...free.map(({ essBulk }) => essBulk)) || 1)) * (1 + run.nDivergent / 3);
    if (run.nDivergent === 0 && gradients < GAUSSIAN_STEPS * run.stats.nSteps.length && cost < HARD_COST)
      return { model, chart, starts: peaks.values };
    tried.push({ model, chart, run, cost });
  }
  const { model, chart, run, cost } = tried.reduce((a, b) => (b.cost < a.cost ? b : a));
  return {
    model,
    chart,
    starts: await separated(problem, model, peaks.values, run, options),
    targetAcceptance: [0.9, 0.95, 0.98][Number(cost >= HARD_COST) + Number(run.nDivergent > 0)],
  };
}
