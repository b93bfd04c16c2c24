import type { Warning } from '../../core/errors.js';
import { checked, either, oneOf, randomSeed, record } from '../../core/options.js';
import { ownTurn } from '../../core/task.js';
import { type Fit, fit } from '../../fitting/fit.js';
import type { ModelJSON } from '../../model/description.js';
import { Distribution, LogUniform, Uniform } from '../../model/distributions.js';
import type { Model } from '../../model/model.js';
import { edgesOf } from '../../model/priors.js';
import { type ModalRun, type Mode, type ModeSampling, modeRules, sampleModes } from '../../sampling/modes.js';
import type { AsyncOptions } from '../../workers/jobs.js';
import { type OIArrays, OIData } from '../data.js';
import type { ErrorModel } from '../errors.js';
import {
  type BinaryPriors,
  binaryModel,
  DIAMETERS,
  type Plan,
  positionSites,
  priorRules,
  SCALES,
  scalePrior,
  TAILS,
  tailPrior,
} from './model.js';
import {
  type BinarySearch,
  type Companion,
  companionAt,
  type FieldOptions,
  type Findings,
  type Peak,
  runSearch,
  type SkyMap,
  searchArguments,
  searchResult,
  searchRules,
} from './search.js';
import { posteriorWarnings, ridgeOf } from './warnings.js';

export interface BinaryOptions
  extends FieldOptions,
    ModeSampling,
    AsyncOptions<{ stage: 'search' | 'fit' | 'sample'; map?: SkyMap }> {
  /** By default, heavy tails where the residuals need them. */
  likelihood?: 'auto' | ErrorModel['likelihood'];
}

/** Its position and flux are those of its best fit. */
export interface BinaryMode extends Companion, Mode<Fit> {}

export interface BinaryFit extends BinarySearch {
  /** The heaviest first. Unless `detected`, they are only the likeliest of the noise's peaks. */
  modes: BinaryMode[];
  run: ModalRun;
  model: ModelJSON;
  /** What `model` is of: the data that were given, with channels averaged if they are finer than the fit can use. */
  data: OIData;
}

const rules = {
  ...searchRules,
  likelihood: either(oneOf('auto', 'normal'), record),
  ...modeRules,
};

/** The shares of the progress at which the later stages begin. */
const [FITTING, SAMPLING] = [0.25, 0.3];
/** The gain in log likelihood at which heavy tails are used. */
const HEAVY_TAILS = 10;
const MOST_FITS = 24;
/** The sampler climbs on from a fit, so that need not be exact. */
const TOLERANCE = 1e-6;

function planFor(
  { starts: [best], maxSep, fringe, leastFlux, detected }: Findings,
  data: OIData,
  given: BinaryPriors,
): Plan {
  const priors: BinaryPriors = { flux: new LogUniform(leastFlux, 1) };
  DIAMETERS.forEach((name, i) => {
    const diameter = best.diameters[i];
    if (typeof diameter === 'number') priors[name] = new Uniform(0, 2 * (diameter + fringe));
  });
  if (data.nVis > 0 || data.values) priors['noise.vis_scale'] = scalePrior(best.scales[0]);
  if (data.nPhi > 0) priors['noise.phi_scale'] = scalePrior(best.scales[1]);
  const ridge = detected && !given.dra && !given.ddec ? ridgeOf(best.covariance, fringe)?.angle : undefined;
  return { priors: { ...priors, ...given }, maxSep, ridge };
}

/** A peak as a start that lies inside the priors. Under a prior whose edges are not known, it may not. */
function startAt(peak: Peak, plan: Plan, fringe: number): Record<string, number> {
  const values: Record<string, number> = { ...positionSites(plan, peak.dra, peak.ddec), flux: peak.flux };
  [...DIAMETERS, ...SCALES].forEach((name, i) => {
    const value = i < 2 ? Math.max(peak.diameters[i] ?? 0, fringe / 20) : peak.scales[i - 2];
    if (plan.priors[name] instanceof Distribution) values[name] = value;
  });
  for (const [name, value] of Object.entries(values)) {
    const [low, high] = edgesOf(plan.priors[name as keyof BinaryPriors]);
    values[name] = Math.min(Math.max(value, low), high);
  }
  return values;
}

/** Chooses the likelihood at the first start, and then fits the others. */
async function fitStarts(
  modelWith: (likelihood: ErrorModel['likelihood']) => Model,
  [first, ...others]: Record<string, number>[],
  likelihood: BinaryOptions['likelihood'],
  options: AsyncOptions,
): Promise<{ model: Model; fits: Fit[] }> {
  const attempt = async (tails: ErrorModel['likelihood'], shared = {}) => {
    await ownTurn();
    const model = modelWith(tails);
    const best = await fit(model, { ...options, init: { ...first, ...shared }, tolerance: TOLERANCE });
    return { model, best, shared };
  };
  let chosen = await attempt(likelihood === 'auto' ? 'normal' : likelihood);
  if (likelihood === 'auto') {
    const heavy = await attempt({ studentT: tailPrior() }, { [TAILS]: 5 });
    if (heavy.best.info.loss < chosen.best.info.loss - HEAVY_TAILS) chosen = heavy;
  }
  const { model, best, shared } = chosen;
  const fits = [best];
  for (const start of others)
    fits.push(await fit(model, { ...options, init: { ...start, ...shared }, tolerance: TOLERANCE }));
  return { model, fits };
}

/**
 * Searches the field that the data allow for a companion, says how significant the best one is, and samples each
 * solution that the data permit.
 */
export async function fitBinary(data: OIArrays, options: BinaryOptions = {}): Promise<BinaryFit> {
  const settings = checked('fitBinary', options, rules);
  const { maxSep, priors = {}, smearing, systematics, likelihood = 'auto', onProgress, ...sampling } = settings;
  const { seed = randomSeed(), signal, workers } = sampling;
  const args = searchArguments('fitBinary', data, { maxSep, priors, smearing, systematics });
  const given = checked('fitBinary: priors', priors, priorRules);
  const found = await runSearch(
    { ...args, bins: smearing !== false },
    {
      signal,
      workers,
      onProgress:
        onProgress && ((report) => onProgress({ ...report, stage: 'search', fraction: FITTING * report.fraction })),
    },
  );
  onProgress?.({ stage: 'fit', fraction: FITTING });
  const fitted = new OIData(found.binned ?? (args.data as unknown as OIArrays));
  const plan = planFor(found, fitted, given);
  const starts = found.starts.slice(0, MOST_FITS).map((peak) => startAt(peak, plan, found.fringe));

  const modelWith = (tails: ErrorModel['likelihood']) => binaryModel(fitted, plan, { smearing, likelihood: tails });
  const { model, fits } = await fitStarts(modelWith, starts, likelihood, { signal, workers });

  // Chains start at the mode with its curvature, so a short warm-up serves. Without a companion they wander the
  // whole field, which long trajectories would not make more informative.
  const sampled = await sampleModes(model, fits, {
    nWarmup: 200,
    ...(!found.detected && { maxModes: 1, maxTreeDepth: 5 }),
    ...sampling,
    seed,
    onProgress: ({ fraction }) => onProgress?.({ stage: 'sample', fraction: SAMPLING + (1 - SAMPLING) * fraction }),
  });
  const search = searchResult(found, seed, args.data.mjd);
  const warnings: Warning[] = [...search.warnings, ...posteriorWarnings(found, sampled)];
  const modes = sampled.modes.map((mode) => ({ ...companionAt(mode.fit.values as unknown as Companion), ...mode }));
  return { ...search, modes, run: sampled.run, model: model.toJSON(), data: fitted, warnings };
}
