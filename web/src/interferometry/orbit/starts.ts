// From the period search's rough orbits to starting values for the whole model.

import { median, portable } from '../../core/numbers.js';
import type { Report } from '../../core/task.js';
import { Distribution } from '../../model/distributions.js';
import { centreOf, descriptionOf, rangeOf } from '../../model/priors.js';
import { type Driver, runJobs } from '../../workers/jobs.js';
import { velocityTable } from './measurements.js';
import { AU_PER_DAY, SOLAR_YEAR } from './model.js';
import { predictOrbit } from './predict.js';
import { defaultPeriods, type Problem, spanOf } from './problem.js';

export type Start = Record<string, number>;

type RoughOrbit = Record<
  'period' | 'ecc' | 't_peri' | 'a_mas' | 'inc' | 'omega' | 'Omega' | 'spectroscopicOmega' | 'K1' | 'K2' | 'score',
  number
> & {
  /** Each one's offset, and the scatter of its residuals. */
  series: Float64Array[];
};

const ANGLES = ['omega', 'Omega', 'meanAnomaly'];
const MOST_ORBITS = 32;
const TRIAL_INCLINATIONS = [35, 70, 110, 145];

/** Positions fix the orientation if there are enough. If not, velocities give ω, and one position a and Ω. */
function orientations(
  { series, spectroscopicOmega, ...rough }: RoughOrbit,
  { reference, tRef, sightings }: Problem,
): Start[] {
  const spectroscopic = { ...rough, omega: spectroscopicOmega };
  if (!reference) return [spectroscopic];
  const found: Start[] = [rough, { ...rough, omega: rough.omega + 180, Omega: rough.Omega + 180 }];
  for (const inc of series.length > 0 ? TRIAL_INCLINATIONS : []) {
    const { sep = [], pa = [] } = predictOrbit({ ...spectroscopic, inc, a_mas: 1, Omega: 0 }, tRef);
    found.push({ ...spectroscopic, inc, a_mas: reference.sep / sep[0], Omega: reference.pa - pa[0] });
  }
  const swapped = sightings?.hasTwin ? found.map((start) => ({ ...start, Omega: start.Omega + 180 })) : [];
  return [...found, ...swapped];
}

function scaleStarts(start: Start, { priors, derivedPriors, given }: Problem): Start {
  if (!('parallax' in priors)) return {};
  const { period, ecc, a_mas, inc, K1, K2 } = start;
  const speed = portable(
    (2 * Math.PI * AU_PER_DAY * a_mas * Math.sin((inc * Math.PI) / 180)) / (period * Math.sqrt(1 - ecc ** 2)),
  );
  const mass =
    ['massTotal', 'mass1', 'mass2']
      .map((name) => name in derivedPriors && centreOf(derivedPriors[name]))
      .find((x) => x) || 1;
  const dynamical = K1 && K2 ? speed / (K1 + K2) : a_mas / portable(Math.cbrt(mass * (period / SOLAR_YEAR) ** 2));
  const parallax = (given.has('parallax') && centreOf(priors.parallax)) || dynamical;
  const share = Math.min(0.9, Math.max(1e-4, K1 ? (K1 * parallax) / speed : 1 - (K2 * parallax) / speed));
  return {
    parallax,
    K1: Math.min(K1, (share * speed) / parallax),
    massRatio: K1 && K2 ? K1 / K2 : share / (1 - share),
  };
}

/** The start's free sites, each moved inside its prior. */
export function withinPriors(start: Start, { priors }: Problem): Start {
  const MARGIN = 1e-3;
  const entries = Object.entries(start).flatMap(([name, found]) => {
    const prior = priors[name];
    if (!(prior instanceof Distribution) || !Number.isFinite(found)) return [];
    const [low, high] = rangeOf(prior);
    const turn = ANGLES.includes(name) ? 360 : name === 't_peri' ? start.period : 0;
    const centre = centreOf(prior);
    const value = turn
      ? found - turn * Math.round((found - (Number.isNaN(centre) ? (turn === 360 ? 180 : found) : centre)) / turn)
      : found;
    if (descriptionOf(prior).low === undefined) return [[name, value]];
    const margin = MARGIN * Math.min(high - low, name === 't_peri' ? Infinity : Math.abs(value) || 1);
    return [[name, Math.min(high - margin, Math.max(low + Math.min(margin, Math.abs(low) * MARGIN || margin), value))]];
  });
  return Object.fromEntries(entries);
}

function startsFrom(rough: RoughOrbit, problem: Problem): Start[] {
  const { tRef, priors, series, seriesSites, sightings } = problem;
  const shared: Start = sightings ? { flux: sightings.flux, ...sightings.diameters } : {};
  rough.series.forEach(([offset, scatter], i) => {
    const error = median(series[i].dRv);
    shared[seriesSites[i].gamma] ??= offset;
    shared[seriesSites[i].jitter] = portable(Math.sqrt(Math.max(scatter ** 2 - error ** 2, (error / 3) ** 2)));
  });
  return orientations(rough, problem).map((orbit) => {
    // With ω fixed, the phase takes up the difference, which is exact for a circle.
    const lead = typeof priors.omega === 'number' && priors.ecc === 0 ? orbit.omega - priors.omega : 0;
    const t_peri = orbit.t_peri - (orbit.period * lead) / 360;
    const start = {
      ...orbit,
      t_peri,
      meanAnomaly: (360 * (tRef - t_peri)) / orbit.period,
      ecc: Math.max(orbit.ecc, 1e-3),
    };
    return withinPriors({ ...shared, ...start, ...scaleStarts(start, problem) }, problem);
  });
}

export function searchLimits(problem: Problem): Record<'shortest' | 'longest' | 'leastEcc' | 'mostEcc', number> {
  const [usualShortest, usualLongest] = defaultPeriods(problem);
  const [low, high] = rangeOf(problem.priors.period);
  const [leastEcc, mostEcc] = rangeOf(problem.priors.ecc);
  // Beyond this all periods look alike, and the fits that follow can go on.
  const longest = Math.max(low, Math.min(Number.isFinite(high) ? high : usualLongest, 1e3 * spanOf(problem)));
  return {
    shortest: low > 0 ? low : Math.min(usualShortest, longest / 2),
    longest,
    leastEcc: Math.max(0, leastEcc),
    mostEcc: Math.min(1, mostEcc),
  };
}

/** The likeliest first. */
export async function findStarts(problem: Problem, driver: Driver<Report>): Promise<Start[]> {
  const args = {
    ...searchLimits(problem),
    velocities: problem.series.length > 0 ? velocityTable(problem.series) : undefined,
  };
  const tracks = problem.tracks.length > 0 ? problem.tracks : [undefined];
  const found = await runJobs<RoughOrbit[]>(
    tracks.map((positions) => ({ command: 'searchPeriods', args: { ...args, positions } })),
    driver,
  );
  // The first track has epochs of its own, so its scores cannot be compared with the others'.
  const [first, ...others] = found;
  return [
    first,
    others
      .flat()
      .sort((a, b) => a.score - b.score)
      .slice(0, MOST_ORBITS),
  ]
    .flatMap((orbits) => orbits.map((orbit, rank) => ({ orbit, rank })))
    .sort((a, b) => a.rank - b.rank)
    .flatMap(({ orbit }) => startsFrom(orbit, problem));
}
