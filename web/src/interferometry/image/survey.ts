// What a reconstruction needs to know about its data before it fits anything.

import { refuse, type Warning } from '../../core/errors.js';
import { least, most, portable } from '../../core/numbers.js';
import { call } from '../../core/wasm.js';
import { arraysOf, type OIArrays } from '../data.js';
import { type Resolution, resolutionOf } from './beam.js';

export interface Survey extends Resolution {
  data: OIArrays | OIArrays[];
  /** The same without closure phases, which a symmetric template cannot fit. */
  amplitudes: OIArrays[];
  hasModes: boolean;
  hasPhases: boolean;
  /** How far V², and closure phases, stray from those of a point. */
  signal: { vis: number; phi: number };
  /** The middle of the band, and its width over that. */
  wavelength: number;
  band: number;
  smearing?: boolean;
  warnings: Warning[];
}

type Arrays = Record<string, Float64Array>;

const WORTH_BINNING = 2000;
const MOST_SAMPLES = 100_000;

const samplesIn = (datasets: Arrays[]) => datasets.reduce((sum, { u }) => sum + u.length, 0);

/** Channels tell a grey image nothing new if a fringe at the edge of the widest field turns by under a radian across them. */
function binned(datasets: Arrays[], { nyquist, widest }: Resolution, warnings: Warning[]): Arrays[] {
  const before = samplesIn(datasets);
  if (before < WORTH_BINNING) return datasets;
  const width = Math.min(nyquist / (Math.PI * widest), 0.02);
  const fewer = datasets.map((data) => call<Arrays | undefined>('binChannels', { data, width }) ?? data);
  if (samplesIn(fewer) === before) return datasets;
  warnings.push({
    code: 'binned',
    message: `The image is the same at all wavelengths, so channels were averaged to a resolving power of ${Math.round(1 / width)}, from ${before} samples to ${samplesIn(fewer)}. χ² is that of the averages. To image a spectral line, select it with readOIFITS's wavelengths.`,
  });
  return fewer;
}

export function surveyOf(data: OIArrays | readonly OIArrays[], smearing?: boolean): Survey {
  const resolution = resolutionOf('fitImage', data);
  const warnings: Warning[] = [];
  const datasets = binned(
    [data].flat().map((each) => arraysOf('fitImage', each)),
    resolution,
    warnings,
  );
  if (samplesIn(datasets) > MOST_SAMPLES) {
    refuse(
      `fitImage: the data have ${samplesIn(datasets)} distinct samples, past the limit of ${MOST_SAMPLES}; use readOIFITS's bin or wavelengths`,
    );
  }
  const all = (name: string) => datasets.flatMap((arrays) => Array.from(arrays[name] ?? []).filter(Number.isFinite));
  const amplitudes = datasets
    .filter(({ vis, values }) => vis?.length > 0 || values?.length > 0)
    .map(({ phi, dPhi, triangles, ...rest }) => rest as unknown as OIArrays);
  if (amplitudes.length === 0)
    refuse('fitImage needs squared visibilities or modes, since closure phases alone do not fix the size of a source');
  const [phases, wavelengths] = [all('phi'), all('wavel')];
  const hasModes = datasets.some(({ values }) => values?.length > 0);
  if (!hasModes && phases.length === 0) {
    const message = 'The data have no closure phases, so the image turned by 180° fits them just as well.';
    warnings.push({ code: 'no-phases', message });
  }
  const wavelength = (least(wavelengths) + most(wavelengths)) / 2;
  const spread = Math.sqrt(
    phases.reduce((sum, phi) => sum + portable(Math.sin(phi / 2)) ** 2, 0) / (phases.length || 1),
  );
  return {
    ...resolution,
    data: (Array.isArray(data) ? datasets : datasets[0]) as unknown as OIArrays,
    amplitudes,
    hasModes,
    hasPhases: phases.length > 0,
    signal: { vis: Math.min(1, Math.max(0, 1 - least(all('vis')))), phi: spread },
    wavelength,
    band: (most(wavelengths) - least(wavelengths)) / wavelength,
    smearing,
    warnings,
  };
}
