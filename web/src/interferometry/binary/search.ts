import { plainArray } from '../../core/arrays.js';
import type { Warning } from '../../core/errors.js';
import { checked, flag, positive, type Rules, record } from '../../core/options.js';
import type { Report } from '../../core/task.js';
import { edgesOf } from '../../model/priors.js';
import { type AsyncOptions, asyncRules, runJob } from '../../workers/jobs.js';
import { arraysOf, type OIArrays } from '../data.js';
import { type BinaryPriors, DIAMETERS, priorRules, SCALES } from './model.js';
import { fieldWarnings } from './warnings.js';

/** A square map about the star. Row 0 is North and column 0 is East, as in an image. */
export interface SkyMap {
  npix: number;
  /** In mas. */
  pixelScale: number;
  /** The offset of each column, and of each row. */
  dra: number[];
  ddec: number[];
  /** Row-major; NaN outside the field and at the star. */
  values: Float64Array;
}

/** Offsets are in mas, `pa` is in degrees from North through East, and `flux` is relative to the primary. */
export interface Companion {
  dra: number;
  ddec: number;
  flux: number;
  sep: number;
  pa: number;
}

export interface Candidate extends Companion {
  /** Twice the gain in log likelihood over a single star. */
  deltaChi2: number;
  /** The errors of the position from the peak's curvature, and their correlation. */
  dDra: number;
  dDdec: number;
  corr: number;
}

export interface FieldOptions {
  /** The radius of the field, in mas. By default it is as far as the data can see. */
  maxSep?: number;
  priors?: BinaryPriors;
  /** By default, on whenever the data have channel widths. */
  smearing?: boolean;
  /** Whether to allow for correlated channels, a wrong normalisation of V², limb darkening and outliers; true by default. */
  systematics?: boolean;
}

export interface SearchOptions extends FieldOptions, AsyncOptions<{ map?: SkyMap }> {}

export interface BinarySearch {
  /** Whether `significance` is at least 3 and `logBayesFactor` is above 5. */
  detected: boolean;
  /** `pValue` in Gaussian σ. */
  significance: number;
  /** The chance that a single star gives as good a companion anywhere in the field. */
  pValue: number;
  logBayesFactor: number;
  maxSep: number;
  /** The matched filter's gain in χ² at each position, with the `flux` that gives it. */
  map: SkyMap & { flux: Float64Array };
  /** The refined peaks, from the best down. */
  candidates: Candidate[];
  seed: number;
  warnings: Warning[];
}

export const searchRules: Rules<SearchOptions> = {
  maxSep: positive,
  priors: record,
  smearing: flag,
  systematics: flag,
  ...asyncRules,
};

export type Grid = Pick<SkyMap, 'npix' | 'pixelScale' | 'values'>;

/** A fit as the core describes it. */
export interface Peak extends Pick<Candidate, 'dra' | 'ddec' | 'flux' | 'deltaChi2'> {
  /** Of dra, ddec and ln flux. */
  covariance: Float64Array;
  /** Of the stars that are resolved. */
  diameters: (number | undefined)[];
  scales: Float64Array;
}

export interface Findings
  extends Pick<BinarySearch, 'detected' | 'significance' | 'pValue' | 'logBayesFactor' | 'maxSep'> {
  fringe: number;
  leastFlux: number;
  map: Grid;
  fluxes: Float64Array;
  peaks: Peak[];
  starts: Peak[];
  binned?: OIArrays;
}

export function skyMap({ npix, pixelScale, values }: Grid): SkyMap {
  const axis = Array.from({ length: npix }, (_, i) => ((npix - 1) / 2 - i) * pixelScale);
  return { npix, pixelScale, dra: axis, ddec: plainArray(axis), values };
}

export function companionAt({ dra, ddec, flux }: Pick<Companion, 'dra' | 'ddec' | 'flux'>): Companion {
  return { dra, ddec, flux, sep: Math.hypot(dra, ddec), pa: ((Math.atan2(dra, ddec) * 180) / Math.PI + 360) % 360 };
}

/** What the core's search takes. */
export function searchArguments(
  owner: string,
  data: OIArrays,
  { maxSep, priors = {}, smearing, systematics }: FieldOptions,
) {
  checked(`${owner}: priors`, priors, priorRules);
  const [east, north] = [edgesOf(priors.dra), edgesOf(priors.ddec)];
  const fixed = (names: readonly (keyof BinaryPriors)[]) =>
    Float64Array.from(names, (name) => (typeof priors[name] === 'number' ? priors[name] : NaN));
  return {
    data: arraysOf(owner, data),
    maxSep,
    smearing,
    systematics,
    low: Float64Array.of(east[0], north[0]),
    high: Float64Array.of(east[1], north[1]),
    diameters: fixed(DIAMETERS),
    scales: fixed(SCALES),
  };
}

export function runSearch(args: object, { signal, workers, onProgress }: SearchOptions): Promise<Findings> {
  return runJob<Findings, Report & { map?: Grid }>(
    { command: 'searchBinary', args: { ...args, streams: !!onProgress } },
    { signal, workers, onReport: ({ map }, fraction) => onProgress?.({ fraction, ...(map && { map: skyMap(map) }) }) },
  );
}

export function searchResult(found: Findings, seed: number, mjd?: Float64Array): BinarySearch {
  const { detected, significance, pValue, logBayesFactor, maxSep } = found;
  const candidates = found.peaks.map(({ covariance, deltaChi2, ...peak }) => {
    const [dDra, dDdec] = [Math.sqrt(covariance[0]), Math.sqrt(covariance[4])];
    return { ...companionAt(peak), deltaChi2, dDra, dDdec, corr: covariance[1] / (dDra * dDdec) };
  });
  const map = { ...skyMap(found.map), flux: found.fluxes };
  return {
    detected,
    significance,
    pValue,
    logBayesFactor,
    maxSep,
    map,
    candidates,
    seed,
    warnings: fieldWarnings(found, mjd),
  };
}

/** Whether there is a companion, and where it may be: `fitBinary` without its posterior. Nothing in it is random. */
export async function searchBinary(data: OIArrays, options: SearchOptions = {}): Promise<BinarySearch> {
  const settings = checked('searchBinary', options, searchRules);
  const args = searchArguments('searchBinary', data, settings);
  return searchResult(await runSearch(args, settings), settings.seed ?? 0, args.data.mjd);
}
