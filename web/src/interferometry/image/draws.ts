// Draws of an image about its best fit, and the maps that sum them up.

import type { Warning } from '../../core/errors.js';
import { evenIndices } from '../../core/numbers.js';
import { drainSliced } from '../../core/task.js';
import { laplaceSamples } from '../../fitting/laplace.js';
import type { Model } from '../../model/model.js';
import { drawsOf, type Samples } from '../../results/draws.js';
import { type SummaryRow, summarise } from '../../results/summary.js';
import type { Run } from '../../sampling/run.js';
import { sample } from '../../sampling/sample.js';
import type { Tuning } from '../../sampling/settings.js';
import { type Variational, variational } from '../../variational/index.js';
import type { Resources } from './climb.js';
import { BRIGHTNESS, LATENT } from './plan.js';
import type { Candidate } from './search.js';

export const METHODS = ['nuts', 'laplace', 'lowRank', 'diagonal'] as const;

export interface Drawing extends Pick<Tuning, 'maxTreeDepth' | 'targetAcceptance'> {
  /** NUTS by default; or the Laplace approximation, or a variational guide, which are quicker and rougher. */
  method?: (typeof METHODS)[number];
  /** For NUTS, 2 chains of 75 warm-up and 200 kept draws by default. Otherwise 400 draws. */
  chains?: number;
  nWarmup?: number;
  nSamples?: number;
}

export interface Maps {
  /** The posterior mean and standard deviation of each pixel. */
  mean: Float64Array;
  sd: Float64Array;
  /** Up to 32 draws of the image; none if the run was too large to keep them. */
  draws: Float64Array[];
  run: Run | Samples | Variational;
}

/** The entries that a run stores. Past the first, latents are dropped; past the second, images are too. */
const ROOM = { forLatents: 2 ** 22, forImages: 2 ** 23 };
const FILM = 32;

type Watcher = (fraction: number, image?: number[]) => void;

function nuts(model: Model, best: Candidate, options: Drawing & Resources, seed: number, watch: Watcher): Promise<Run> {
  const {
    method,
    chains = 2,
    nWarmup = 75,
    nSamples = 200,
    maxTreeDepth = 8,
    targetAcceptance = 0.9,
    ...rest
  } = options;
  const entries = chains * nSamples * best.plan.npix ** 2;
  const fits = { [LATENT]: 2 * entries <= ROOM.forLatents, [BRIGHTNESS]: entries <= ROOM.forImages };
  let latest: number[] | undefined;
  return sample(model, {
    ...rest,
    chains,
    nWarmup,
    nSamples,
    maxTreeDepth,
    targetAcceptance,
    seed,
    init: best.values,
    mass: best.mass,
    keep: model.sites.map(({ name }) => name).filter((name) => fits[name as keyof typeof fits] ?? true),
    onDraws({ trace }) {
      latest = trace[BRIGHTNESS]?.at(-1) as number[] | undefined;
    },
    onProgress: ({ fraction }) => watch(fraction, latest),
  });
}

function approximate(model: Model, best: Candidate, options: Drawing & Resources, seed: number, watch: Watcher) {
  const { method, signal, workers, dtype } = options;
  const nSamples = options.nSamples ?? Math.min(400, Math.ceil(ROOM.forImages / best.plan.npix ** 2));
  const shared = {
    nSamples,
    seed,
    signal,
    workers,
    onProgress: ({ fraction }: { fraction: number }) => watch(fraction),
  };
  return method === 'lowRank' || method === 'diagonal'
    ? variational(model, { ...shared, start: best.values, guide: method, dtype })
    : laplaceSamples(model, best.values, shared);
}

/** Among thousands of pixels some fail any test by chance, so the image is judged by where its light is. */
function mixingWarnings(rows: SummaryRow[]): Warning[] {
  const share = (fails: (row: SummaryRow) => boolean) => rows.filter(fails).reduce((sum, row) => sum + row.mean, 0);
  const unmixed = share((row) => !(row.rhat < 1.1 && row.essBulk > 40));
  const message = `Pixels with ${Math.round(100 * unmixed)}% of the light have R-hat above 1.1 or under 40 effective draws, so the mean and sd are rough. Raise nSamples, and maxTreeDepth if draws reach it.`;
  return unmixed > 0.1 ? [{ code: 'poor-mixing', message }] : [];
}

export async function drawImages(
  model: Model,
  best: Candidate,
  options: Drawing & Resources,
  seed: number,
  watch: Watcher,
): Promise<Maps> {
  const run = await ((options.method ?? 'nuts') === 'nuts' ? nuts : approximate)(model, best, options, seed, watch);
  for (const warning of run.warnings.filter(({ code }) => code === 'divergences')) {
    warning.message = `${(run as Run).nDivergent} transitions diverged, so the draws may miss some bright, compact features. Raise targetAcceptance to 0.95 or more, or give a smaller sigma.`;
  }
  const moments = 'moments' in run ? run.moments[BRIGHTNESS] : undefined;
  if (moments) {
    const [mean, sd] = [moments.mean, moments.sd].map((map) => Float64Array.from(map as number[]));
    return { mean, sd, draws: [], run };
  }
  const draws = drawsOf('fitImage', run);
  const site = draws.sites.filter(({ name }) => name === BRIGHTNESS);
  const rows = await drainSliced(summarise(draws, site), options.signal);
  if ('trace' in run) {
    const others = run.warnings.filter(({ code }) => code !== 'high-rhat' && code !== 'low-ess');
    run.warnings = [...others, ...mixingWarnings(rows)];
  }
  return {
    mean: Float64Array.from(rows, (row) => row.mean),
    sd: Float64Array.from(rows, (row) => row.sd),
    draws: evenIndices(draws.count, FILM).map((i) => Float64Array.from(draws.trace[BRIGHTNESS][i] as number[])),
    run,
  };
}
