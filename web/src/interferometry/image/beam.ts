import { refuse } from '../../core/errors.js';
import { call } from '../../core/wasm.js';
import { arraysOf, type OIArrays } from '../data.js';

/** Full widths at half maximum in mas, and the major axis's position angle in degrees. */
export interface Beam {
  major: number;
  minor: number;
  pa: number;
}

/** In mas: λ/2B for the longest baseline, and λ/B for the shortest. */
export interface Resolution {
  beam: Beam;
  nyquist: number;
  widest: number;
}

export function resolutionOf(owner: string, data: OIArrays | readonly OIArrays[]): Resolution {
  const datasets = [data].flat().map((each) => arraysOf(owner, each));
  if (datasets.length === 0) refuse(`${owner} was given no data`);
  return call('resolution', datasets);
}

/** The resolution of some data: the Gaussian that matches the peak of their dirty beam. */
export const beam = (data: OIArrays | readonly OIArrays[]): Beam => resolutionOf('beam', data).beam;
