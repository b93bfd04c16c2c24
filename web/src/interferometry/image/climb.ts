// Fits that run side by side, and are compared by their Laplace evidence.
import { flatValues, type Site, unpack, type Values } from '../../core/arrays.js';
import type { Job, Report } from '../../core/task.js';
import type { Mass } from '../../fitting/mass.js';
import type { Model } from '../../model/model.js';
import { type Precision, targetOf } from '../../model/target.js';
import { runJobs } from '../../workers/jobs.js';

export interface Resources {
  signal?: AbortSignal;
  workers?: number;
  dtype?: Precision;
}

export interface Effort {
  maxSteps: number;
  /** In the log density. */
  tolerance: number;
  weigh?: boolean;
  withMass?: boolean;
}

export interface Summit {
  values: Values;
  chi2Red: number;
  logDensity: number;
  converged: boolean;
  /** If they were asked for. */
  evidence: number;
  mass: Mass;
}

interface ClimbReport extends Report {
  point: { sites: Site[]; values: Float64Array };
  chi2Red: number;
}

/** Values for sites that the model lacks, or derives, are passed over. */
export function climbJob(model: Model, init: Values, effort: Effort, dtype?: Precision): Job {
  const target = targetOf('fitImage', model, {}, dtype);
  const free = target.sites.filter(({ name, free }) => free && init[name] !== undefined);
  const known = Object.fromEntries(free.map(({ name }) => [name, init[name]]));
  return { command: 'climb', model: target.model, args: { init: flatValues('the start', known), ...effort } };
}

/** `onStep` follows the first job. */
export async function climb(
  jobs: Job[],
  { signal, workers }: Resources,
  onStep?: (values: Values, chi2Red: number) => void,
): Promise<Summit[]> {
  const results = await runJobs<Omit<Summit, 'values'> & ClimbReport, ClimbReport>(jobs, {
    signal,
    workers,
    onReport({ point, chi2Red }, _, job) {
      if (job === 0) onStep?.(unpack(point.sites, point.values), chi2Red);
    },
  });
  return results.map(({ point, ...rest }) => ({ ...rest, values: unpack(point.sites, point.values) }));
}
