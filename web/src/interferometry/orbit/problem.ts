// What fitOrbit is given, and the priors that it chooses from the data's scales.
import { joinColumns } from '../../core/arrays.js';
import { refuse } from '../../core/errors.js';
import { least, mean, median, most, portable } from '../../core/numbers.js';
import { check, either, finite, nonNegative } from '../../core/options.js';
import {
  AngleVector,
  type Distribution,
  distributionRule,
  HalfCauchy,
  IsotropicInclination,
  LogUniform,
  Normal,
  Uniform,
} from '../../model/distributions.js';
import type { OIArrays } from '../data.js';
import type { ErrorModel } from '../errors.js';
import type { CartesianPositions, Positions, Series, Velocities } from './measurements.js';
import { labelOf } from './observe.js';

/** Any one of these is enough. */
export interface OrbitData {
  positions?: Positions;
  velocities?: Velocities;
  /** Visibilities with times. Each dataset of a list has its own error scales. */
  data?: OIArrays | readonly OIArrays[];
}

/** By site name. A number fixes a parameter. `gamma`, `jitter` and `noise.…` also stand for all the sites of their kind. */
export type OrbitPriors = Readonly<Record<string, Distribution | number>>;

export type Offsets = Required<CartesianPositions<number[]>>;

/** What each night's visibilities say by themselves. */
export interface Sightings {
  /** Other choices of one peak for each night follow the likeliest. */
  tracks: Offsets[];
  flux: number;
  /** Of the stars that are resolved, by site name. */
  diameters: Record<string, number>;
  /** The finest fringe, in mas. */
  fringe: number;
  /** Each dataset in parts, whose channels are averaged where that changes no fit. */
  parts: OIArrays[][];
  /** Whether the stars could be swapped, as with equal fluxes or no phases. */
  hasTwin: boolean;
}

export interface Observed {
  positions?: Offsets;
  series: Series[];
  datasets: OIArrays[];
  /** Whether the data were given as a list. */
  isList: boolean;
  errors: Pick<ErrorModel, 'likelihood' | 'smearing'>;
  sightings?: Sightings;
}

export interface Problem extends Observed {
  /** The measured positions together with each track. */
  tracks: Offsets[];
  /** The time at which the mean anomaly holds, and where the secondary was then. */
  tRef: number;
  reference?: { sep: number; pa: number };
  /** Of the free and the fixed sites, and of derived ones. */
  priors: OrbitPriors;
  derivedPriors: Record<string, Distribution>;
  /** The names of each series' sites. */
  seriesSites: { gamma: string; jitter: string }[];
  /** The sites that the caller gave priors for. */
  given: Set<string>;
}

export function spanOf({ tracks, series }: Pick<Problem, 'tracks' | 'series'>): number {
  const times = [...tracks.slice(0, 1), ...series].flatMap(({ mjd }) => mjd);
  return most(times) - least(times);
}

/** The periods that are searched by default: down to a day, unless that is over 10,000 turns. */
export function defaultPeriods({ tracks, series }: Pick<Problem, 'tracks' | 'series'>): [number, number] {
  const span = spanOf({ tracks, series });
  const numbers = series.reduce((sum, { mjd }) => sum + mjd.length, 2 * (tracks[0]?.mjd.length ?? 0));
  if (span === 0 || numbers < 4) refuse('fitOrbit needs at least two positions or four velocities, at different times');
  return [Math.max(span / 1e4, Math.min(1, span / 10)), span * (tracks.length > 0 ? 1e7 : 10)];
}

/** The chart holds the position at tRef, so that is a measured epoch, central in time and well away from the primary. */
function referenceOf(track: Offsets | undefined, series: Series[]): Pick<Problem, 'tRef' | 'reference'> {
  if (!track) return { tRef: median(series.flatMap(({ mjd }) => mjd)) };
  const epochs = track.mjd.map((mjd, i) => ({
    mjd,
    sep: Math.hypot(track.dra[i], track.ddec[i]),
    pa: (Math.atan2(track.dra[i], track.ddec[i]) * 180) / Math.PI,
    weight: 1 / (track.dDra[i] ** 2 + track.dDdec[i] ** 2),
  }));
  const middle = mean(epochs.map(({ mjd, weight }) => mjd * weight)) / mean(epochs.map(({ weight }) => weight));
  const typical = median(epochs.map(({ sep }) => sep));
  const [{ mjd, sep, pa }] = epochs
    .filter(({ sep }) => sep >= 0.8 * typical)
    .sort((a, b) => Math.abs(a.mjd - middle) - Math.abs(b.mjd - middle) || a.mjd - b.mjd);
  if (sep === 0) refuse('fitOrbit: most of the positions are at the primary itself');
  return { tRef: mjd, reference: { sep: portable(sep), pa: portable(pa) } };
}

function sitesOfSeries(series: Series[]): Problem['seriesSites'] {
  const [instruments, stars] = [series.map(labelOf), series.map(({ star }) => star)].map((all) => new Set(all).size);
  return series.map((each) => {
    const instrument = instruments > 1 ? `.${labelOf(each)}` : '';
    return { gamma: `gamma${instrument}`, jitter: `jitter${instrument}${stars > 1 ? `.${each.star}` : ''}` };
  });
}

const PHYSICAL = ['parallax', 'a_au', 'massTotal', 'mass1', 'mass2', 'massRatio'];

/** Which of the amplitudes, the parallax and the mass ratio are free, and what then follows from them. */
function scaleSites(
  { series, tracks }: Pick<Problem, 'series' | 'tracks'>,
  given: OrbitPriors,
): { free: string[]; derived: string[] } {
  const amplitudes = ['K1', 'K2'].filter((_, i) => series.some(({ star }) => star === ['primary', 'secondary'][i]));
  const isDouble = amplitudes.length === 2;
  if (tracks.length === 0) return { free: amplitudes, derived: isDouble ? ['massRatio'] : [] };
  if (!isDouble && !PHYSICAL.some((name) => name in given)) return { free: amplitudes, derived: [] };
  if (series.length === 0) return { free: ['parallax'], derived: ['a_au', 'massTotal'] };
  const usesRatio = 'massRatio' in given || (isDouble ? typeof given.parallax === 'number' : amplitudes[0] === 'K2');
  const free = usesRatio ? ['parallax', 'massRatio'] : isDouble ? amplitudes : ['K1', 'parallax'];
  return { free, derived: ['K1', 'K2', ...PHYSICAL].filter((name) => !free.includes(name)) };
}

function defaultPriors(
  problem: Omit<Problem, 'priors' | 'derivedPriors'>,
  free: string[],
): Record<string, Distribution | number> {
  const { tracks, series, seriesSites, positions, sightings, datasets, isList } = problem;
  const angle = new AngleVector({ ringWidth: 0.1 });
  const priors: Record<string, Distribution | number> = {
    period: new LogUniform(...defaultPeriods(problem)),
    ecc: new Uniform(0, 1),
    omega: angle,
    meanAnomaly: angle,
  };
  if (tracks.length > 0) {
    const widest = most(tracks[0].dra.map((dra, i) => portable(Math.hypot(dra, tracks[0].ddec[i]))));
    Object.assign(priors, {
      a_mas: new LogUniform(widest / 100, widest * 1e6),
      inc: new IsotropicInclination(),
      Omega: angle,
    });
  }
  const finest = series.length > 0 ? least(series.map(({ dRv }) => median(dRv))) : 1;
  const fastest = most([1000, ...series.map(({ rv }) => 2 * (most(rv) - least(rv)))]);
  const amplitude = new LogUniform(finest / 100, fastest);
  const scales = {
    K1: amplitude,
    K2: amplitude,
    parallax: new LogUniform(1e-3, 1e3),
    massRatio: new LogUniform(1e-6, 100),
  };
  for (const name of free) priors[name] = scales[name as keyof typeof scales];
  series.forEach(({ rv, dRv }, i) => {
    priors[seriesSites[i].gamma] ??= new Normal(mean(rv), fastest / 10 + (most(rv) - least(rv)));
    priors[seriesSites[i].jitter] = new HalfCauchy(median(dRv));
  });
  if (positions) priors.positionScale = new LogUniform(1, 1000);
  if (!sightings) return priors;
  priors.flux = new LogUniform(Math.min(1e-3, sightings.flux / 100), 1);
  for (const name of ['primary.diam', 'secondary.diam']) {
    const diameter = sightings.diameters[name];
    priors[name] = diameter ? new Uniform(0, 2 * Math.max(diameter, sightings.fringe)) : 0;
  }
  datasets.forEach((dataset, i) => {
    for (const block of ['vis', 'phi'] as const) {
      if ((dataset[block] as Float64Array | undefined)?.length)
        priors[`noise${isList ? `[${i}]` : ''}.${block}_scale`] = new LogUniform(0.05, 1000);
    }
  });
  return priors;
}

/** The names under which a site's prior may be given, from the most particular. */
const aliasesOf = (site: string): string[] => [
  site,
  ...(site.startsWith('jitter.') ? [site.replace(/\.(primary|secondary)$/, '')] : []),
  site.replace(/^(gamma|jitter)\..*/s, '$1').replace(/^noise\[\d+\]/, 'noise'),
];

function refuseUnused(name: string, known: string[], hasVelocities: boolean): never {
  const hint = !hasVelocities && /^mass/.test(name) ? ' Without velocities only massTotal has an effect.' : '';
  return refuse(`fitOrbit: there is a prior for '${name}', but these data have the sites ${known.join(', ')}.${hint}`);
}

/** Whether turning Ω and ω by 180° leaves the posterior as it is. */
export const isMirrored = ({ series, given, priors }: Problem): boolean =>
  series.length === 0 &&
  !['omega', 'Omega'].some((name) => given.has(name)) &&
  (priors.omega !== 0 || !['meanAnomaly', 't_peri'].some((name) => given.has(name)));

export function problemOf(observed: Observed, asked: OrbitPriors): Problem {
  const { positions, sightings, series } = observed;
  const tracks =
    sightings?.tracks.map((track) => joinColumns(positions ? [track, positions] : [track])) ??
    (positions ? [positions] : []);
  const given = new Set<string>();
  const known = { ...observed, tracks, given, seriesSites: sitesOfSeries(series), ...referenceOf(tracks[0], series) };
  const { free, derived } = scaleSites(known, asked);
  const priors = defaultPriors(known, free);
  // A circular orbit has no periastron, so its phase is counted from the node.
  if (asked.ecc === 0) priors.omega = 0;
  if ('t_peri' in asked) {
    delete priors.meanAnomaly;
    priors.t_peri = asked.t_peri;
  }
  const used = new Set<string>();
  for (const site of Object.keys(priors)) {
    const name = aliasesOf(site).find((alias) => Object.hasOwn(asked, alias));
    if (name === undefined) continue;
    const isSigned = /^(gamma|omega|Omega|meanAnomaly|t_peri)/.test(site);
    check(`fitOrbit: the prior of ${name}`, asked[name], either(distributionRule, isSigned ? finite : nonNegative));
    priors[site] = asked[name];
    given.add(site);
    for (const alias of aliasesOf(site)) used.add(alias);
  }
  const derivedPriors: Record<string, Distribution> = {};
  for (const [name, prior] of Object.entries(asked).filter(([name]) => !used.has(name))) {
    if (!derived.includes(name)) refuseUnused(name, [...Object.keys(priors), ...derived], series.length > 0);
    if (!distributionRule.holds(prior))
      refuse(
        `fitOrbit: ${name} follows from other parameters here, so it needs a prior with a width, such as new Normal(${prior}, error)`,
      );
    derivedPriors[name] = prior as Distribution;
  }
  return { ...known, priors, derivedPriors };
}
