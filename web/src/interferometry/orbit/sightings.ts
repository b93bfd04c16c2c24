// Where each night's visibilities put the companion. These positions only seed the search for an orbit.

import { refuse } from '../../core/errors.js';
import { median } from '../../core/numbers.js';
import type { Report } from '../../core/task.js';
import { type Driver, runJobs } from '../../workers/jobs.js';
import { DIAMETERS } from '../binary/model.js';
import { type Findings, type Peak, searchArguments } from '../binary/search.js';
import type { OIArrays } from '../data.js';
import type { Observed, Offsets, Sightings } from './problem.js';

interface Night {
  mjd: number;
  /** Those that the night cannot tell apart, from the best down. */
  peaks: Peak[];
}

/** A peak is a rival of the best unless its χ² is worse by this much. */
const DECISIVE = 12;
const MOST_RIVALS = 4;
const MOST_TRACKS = 64;
const LEAST_SIGMA = 3;

function trackOf(choices: { mjd: number; peak: Peak }[], fringe: number): Offsets {
  // A night's own errors leave out its calibration, and the companion's motion during it.
  const floor = fringe / 200;
  const column = (of: (peak: Peak) => number) => choices.map(({ peak }) => of(peak));
  const error = (variance: number) => Math.sqrt(variance + floor * floor) || fringe;
  return {
    mjd: choices.map(({ mjd }) => mjd),
    dra: column(({ dra }) => dra),
    ddec: column(({ ddec }) => ddec),
    dDra: column(({ covariance }) => error(covariance[0])),
    dDdec: column(({ covariance }) => error(covariance[4])),
    corr: column(({ covariance }) => covariance[1] / (error(covariance[0]) * error(covariance[4])) || 0),
  };
}

/** The best peak of every night, and then every choice of peaks on as many of the clearest nights as is affordable. */
function tracksOf(nights: Night[], fringe: number): Offsets[] {
  const best = nights.map(({ mjd, peaks }) => ({ mjd, peak: peaks[0] }));
  let choices: (typeof best)[] = [[]];
  for (const { mjd, peaks } of [...nights].sort((a, b) => a.peaks.length - b.peaks.length)) {
    if (choices.length * peaks.length > MOST_TRACKS) break;
    choices = choices.flatMap((chosen) => peaks.map((peak) => [...chosen, { mjd, peak }]));
  }
  const others = choices[0].length === nights.length ? choices.slice(1) : choices;
  return [best, ...others].map((chosen) => trackOf(chosen, fringe));
}

export async function findSightings(
  { datasets, errors, positions }: Observed,
  maxSep: number | undefined,
  driver: Driver<Report>,
): Promise<Sightings> {
  const split = await runJobs<(OIArrays & { mjd: Float64Array; phi: Float64Array })[]>(
    datasets.map((data) => ({ command: 'splitNights', args: { data } })),
    { ...driver, onReport: undefined },
  );
  const epochs = split.flat();
  const jobs = epochs.map((epoch) => ({
    command: 'searchBinary',
    args: {
      ...searchArguments('fitOrbit', epoch, { maxSep, smearing: errors.smearing }),
      bins: errors.smearing !== false,
    },
  }));
  const found = (await runJobs<Findings>(jobs, driver)).map((findings, i) => ({
    ...findings,
    mjd: median(epochs[i].mjd),
  }));
  const seen = found.filter(({ significance }) => significance >= LEAST_SIGMA);
  if (seen.length === 0 && !positions)
    refuse(
      'fitOrbit: no single night detects a companion, so there is nowhere to start. Add positions, raise maxSep, or fit an OrbitalBinary from a known orbit',
    );
  const fringe = Math.min(...found.map((night) => night.fringe));
  const clearest = seen.length > 0 ? seen : found;
  const diameters = DIAMETERS.flatMap((name, star) => {
    const resolved = clearest.flatMap(({ starts }) => starts[0].diameters[star] || []);
    return 3 * resolved.length >= clearest.length ? [[name, median(resolved)]] : [];
  });
  const nights = seen.map(({ mjd, peaks }) => ({
    mjd,
    peaks: peaks.filter(({ deltaChi2 }) => deltaChi2 > peaks[0].deltaChi2 - DECISIVE).slice(0, MOST_RIVALS),
  }));
  const flux = median(clearest.map(({ peaks }) => peaks[0].flux));
  const hasTwin = flux > 0.7 || epochs.every(({ phi }) => phi.length === 0);
  const parts = split.map((own, i) => {
    const binned = own.map((epoch) => found[epochs.indexOf(epoch)].binned);
    return binned.some(Boolean) ? own.map((epoch, night) => binned[night] ?? epoch) : [datasets[i]];
  });
  return { parts, tracks: tracksOf(nights, fringe), flux, diameters: Object.fromEntries(diameters), fringe, hasTwin };
}
