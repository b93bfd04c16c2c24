import { mapValues, plainArray } from '../../core/arrays.js';
import type { Warning } from '../../core/errors.js';
import { checked, number, oneOf } from '../../core/options.js';
import { type AsyncOptions, runJob } from '../../workers/jobs.js';
import type { OIArrays } from '../data.js';
import {
  type Companion,
  companionAt,
  type FieldOptions,
  type Findings,
  type Grid,
  type SkyMap,
  searchArguments,
  searchRules,
  skyMap,
} from './search.js';
import { fieldWarnings } from './warnings.js';

/** In the core's order. */
const METHODS = ['absil', 'injection', 'ruffio'] as const;

export interface LimitOptions extends FieldOptions, AsyncOptions {
  /** 3 by default. */
  sigma?: number;
  /** `'injection'` by default. */
  method?: (typeof METHODS)[number];
}

export interface ContrastLimits {
  /** The limit at each position, as a flux relative to the primary. It is 1 where no companion is ruled out. */
  map: SkyMap;
  /** For each annulus, the median limit as a `flux` and in magnitudes, and its spread over position angle. */
  curve: Record<'sep' | 'flux' | 'deltaMag' | 'q16' | 'q84', number[]>;
  /** The companion that was detected, and taken out first. */
  removed: Companion | null;
  sigma: number;
  method: (typeof METHODS)[number];
  maxSep: number;
  seed: number;
  warnings: Warning[];
}

/** The faintest companion that the data would reveal, over the field of `fitBinary`. Nothing in it is random. */
export async function contrastLimits(data: OIArrays, options: LimitOptions = {}): Promise<ContrastLimits> {
  const settings = checked('contrastLimits', options, {
    sigma: number('a number from 1 to 10', (x) => x >= 1 && x <= 10),
    method: oneOf(...METHODS),
    ...searchRules,
  });
  const { sigma = 3, method = 'injection', seed = 0, signal, workers, onProgress } = settings;
  const args = searchArguments('contrastLimits', data, settings);
  const { search, map, curve } = await runJob<{
    search: Findings;

    map: Grid;
    curve: Record<string, Float64Array>;
  }>(
    { command: 'contrastLimits', args: { ...args, sigma, method: METHODS.indexOf(method) } },
    { signal, workers, onReport: (_, fraction) => onProgress?.({ fraction }) },
  );
  const { sep, flux, q16, q84 } = mapValues(curve, (values) => plainArray(values));
  const removed = search.detected ? companionAt(search.starts[0]) : null;
  const warnings = fieldWarnings(search, args.data.mjd);
  if (removed) {
    warnings.push({
      code: 'companion-removed',
      message: `A companion of flux ${removed.flux.toPrecision(2)} at ${removed.sep.toPrecision(3)} mas was detected and taken out first, so the limits are for a further one.`,
    });
  }
  return {
    map: skyMap(map),
    curve: { sep, flux, deltaMag: flux.map((ratio) => -2.5 * Math.log10(ratio)), q16, q84 },
    removed,
    sigma,
    method,
    maxSep: search.maxSep,
    seed,
    warnings,
  };
}
