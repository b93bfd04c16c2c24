import { flatValues, type Site, unpack, type Values, type ValuesInput } from '../core/arrays.js';
import { listed, type Warning } from '../core/errors.js';
import { checked, isRecord, oneOf, positive, record, whole } from '../core/options.js';
import type { Report } from '../core/task.js';
import { type AnyModel, milliseconds, type Precision, precisionRule, targetOf } from '../model/target.js';
import { type AsyncOptions, asyncRules, runJob } from '../workers/jobs.js';

export interface FitOptions extends AsyncOptions<{ steps: number; loss: number; values: Values }> {
  /** What is not given starts near the middle of its prior. */
  init?: ValuesInput | Fit;
  /** By default Levenberg–Marquardt if every term has curvature rows, and L-BFGS otherwise. */
  method?: 'auto' | 'lm' | 'lbfgs';
  maxSteps?: number;
  /** The fit has converged when the loss is expected to fall by less than this; 1e-12 by default. */
  tolerance?: number;
  dtype?: Precision;
}

export interface Fit {
  /** Of the free sites and the recorded ones. */
  values: Values;
  converged: boolean;
  info: {
    method: 'lm' | 'lbfgs';
    status: 'converged' | 'stalled' | 'maxSteps';
    steps: number;
    /** Minus the log density, without Jacobians and without priors that are flat in their coordinate. */
    loss: number;
    /** NaN if the likelihood has no residuals. */
    chi2: number;
    /** `chi2` over `nData`, the number of independent data. */
    chi2Red: number;
    nData: number;
    /** Entries that lie on the edge of their prior. */
    atBound: string[];
  };
  seed: number;
  warnings: Warning[];
}

/** What `fit` returned. Only its values are read. */
export type Fitted = Pick<Fit, 'values'> & Partial<Fit>;

export const isFit = (given: unknown): given is Fitted => isRecord(given) && isRecord(given.values);
export const valuesOf = (given: Fitted | ValuesInput): ValuesInput => (isFit(given) ? given.values : given);

interface Point {
  sites: Site[];
  values: Float64Array;
}

const ADVICE = {
  stalled:
    'No step lowers the loss, although its slope is not zero: the density may have a kink or no maximum. Try another start.',
  maxSteps: 'The fit ran out of steps. Raise maxSteps, or start closer.',
};

/** Finds the largest density in the model's own parameters, starting from `init`. The search is local. */
export async function fit(model: AnyModel, options: FitOptions = {}): Promise<Fit> {
  const {
    init = {},
    method,
    dtype,
    seed = 0,
    signal,
    workers,
    onProgress,
    ...limits
  } = checked('fit', options, {
    init: record,
    method: oneOf('auto', 'lm', 'lbfgs'),
    maxSteps: whole(0),
    tolerance: positive,
    dtype: precisionRule,
    ...asyncRules,
  });
  const target = targetOf('fit', model, valuesOf(init), dtype);
  const args = {
    init: flatValues('init', valuesOf(init)),
    method: method === 'auto' ? undefined : method,
    seed,
    ...limits,
  };
  const { point, info, warnings } = await runJob<
    Pick<Fit, 'info' | 'warnings'> & { point: Point },
    Report & { steps: number; loss: number; point: Point }
  >(
    { command: 'fit', model: target.model, args },
    {
      signal,
      workers,
      estimate: () => milliseconds(target, 1000),
      onReport: ({ steps, loss, point }, fraction) =>
        onProgress?.({ fraction, steps, loss, values: unpack(point.sites, point.values) }),
    },
  );
  if (info.status !== 'converged') warnings.push({ code: 'not-converged', message: ADVICE[info.status] });
  if (info.atBound.length > 0) {
    const message = `The fit lies on the edge of the prior of ${listed(info.atBound)}. Widen the prior, or sample instead.`;
    warnings.push({ code: 'at-bound', message });
  }
  return { values: unpack(point.sites, point.values), converged: info.status === 'converged', info, seed, warnings };
}
