// The Gaussian approximation at the mode nearest a fit, and the evidence from it.
import { entryNames, flatValues, rowsOf, type ValuesInput } from '../core/arrays.js';
import type { Warning } from '../core/errors.js';
import { checked, randomSeed, whole } from '../core/options.js';
import { callJob } from '../core/task.js';
import { type AnyModel, milliseconds, targetOf } from '../model/target.js';
import { requireRoom, type Samples } from '../results/draws.js';
import { collectSamples } from '../results/predictive.js';
import { type AsyncOptions, asyncRules, runJob } from '../workers/jobs.js';
import { type Fit, valuesOf } from './fit.js';

function startingAt(owner: string, model: AnyModel, at: Fit | ValuesInput) {
  const values = flatValues(`${owner}: the fit`, valuesOf(at));
  return { values, target: targetOf(owner, model, valuesOf(at)) };
}

/** The posterior covariance of the free sites' own values, by the delta method. */
export function laplaceCov(
  model: AnyModel,
  fit: Fit | ValuesInput,
): { names: string[]; covariance: number[][]; warnings: Warning[] } {
  const { target, values } = startingAt('laplaceCov', model, fit);
  const { covariance, warnings } = callJob<{ covariance: Float64Array; warnings: Warning[] }>({
    command: 'laplaceCov',
    model: target.model,
    args: { values },
  });
  const names = entryNames(target.sites.filter((site) => site.free));
  return { names, covariance: rowsOf(covariance, names.length), warnings };
}

export interface DrawOptions extends AsyncOptions {
  nSamples?: number;
}

/** Draws that are Gaussian in the sampler's coordinates, and so keep to the priors' bounds; 1000 by default. */
export async function laplaceSamples(
  model: AnyModel,
  fit: Fit | ValuesInput,
  options: DrawOptions = {},
): Promise<Samples> {
  const { nSamples = 1000, ...rest } = checked('laplaceSamples', options, { nSamples: whole(1), ...asyncRules });
  const { target, values } = startingAt('laplaceSamples', model, fit);
  requireRoom(nSamples, target.sites);
  return collectSamples(target, { command: 'laplaceSamples', args: { values, nSamples } }, nSamples, rest);
}

export interface Evidence {
  /** ln Z, by importance sampling, and its standard error. */
  value: number;
  se: number;
  /** The Pareto shape of the weights. Above 0.7, `value` cannot be trusted. */
  khat: number;
  /** ln Z by the Laplace approximation alone. */
  laplace: number;
  seed: number;
  warnings: Warning[];
}

/** The log marginal likelihood of the mode nearest a fit, from 4000 weighted draws by default. */
export async function logEvidence(
  model: AnyModel,
  fit: Fit | ValuesInput,
  options: DrawOptions = {},
): Promise<Evidence> {
  const settings = checked('logEvidence', options, { nSamples: whole(100, 1e7), ...asyncRules });
  const { nSamples = 4000, seed = randomSeed(), signal, workers, onProgress } = settings;
  const { target, values } = startingAt('logEvidence', model, fit);
  const evidence = await runJob<Omit<Evidence, 'seed'>>(
    { command: 'logEvidence', model: target.model, args: { values, nSamples, seed } },
    {
      signal,
      workers,
      estimate: () => milliseconds(target, 3 * nSamples),
      onReport: (_, fraction) => onProgress?.({ fraction }),
    },
  );
  return { ...evidence, seed };
}
