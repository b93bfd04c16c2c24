// The whole job: search, refine, choose coordinates, and sample each mode.
import { flatValues, type Site, unpack, type Values } from '../../core/arrays.js';
import { refuse, type Warning } from '../../core/errors.js';
import { anything, checked, positive, type Rules, randomSeed, record } from '../../core/options.js';
import type { Report } from '../../core/task.js';
import type { ModelJSON } from '../../model/description.js';
import type { Model } from '../../model/model.js';
import { type ModalRun, type ModeSampling, modeRules, sampleModes } from '../../sampling/modes.js';
import type { Run } from '../../sampling/run.js';
import { type AsyncOptions, type Driver, runJob } from '../../workers/jobs.js';
import { arraysOf, type OIArrays } from '../data.js';
import { type ErrorModel, errorModelRules } from '../errors.js';
import { chooseModel, type Peaks, timeOfBestPhase } from './choice.js';
import { positionTable, seriesOf } from './measurements.js';
import { onOneSide, withMirrorImages } from './mirror.js';
import { allowsChart, type Layout, orbitModel } from './model.js';
import { isMirrored, type Observed, type OrbitData, type OrbitPriors, type Problem, problemOf } from './problem.js';
import { findSightings } from './sightings.js';
import { findStarts, type Start, withinPriors } from './starts.js';
import { orbitWarnings } from './warnings.js';

type Stage = 'search' | 'refine' | 'sample';

export interface OrbitFitOptions
  extends ModeSampling,
    Pick<ErrorModel, 'likelihood' | 'smearing'>,
    AsyncOptions<{ stage: Stage }> {
  priors?: OrbitPriors;
  /** How far from the primary each night's visibilities are searched, in mas. */
  maxSep?: number;
}

export interface OrbitMode {
  /** Its share of the posterior. */
  weight: number;
  logEvidence: number;
  /** Every site at the mode's peak. */
  values: Values;
  run: Run;
}

export interface OrbitFit {
  /** The heaviest first. */
  modes: OrbitMode[];
  run: ModalRun;
  model: ModelJSON;
  /** The MJD at which `meanAnomaly` holds. */
  tRef: number;
  seed: number;
  warnings: Warning[];
}

const rules: Rules<OrbitFitOptions> = {
  priors: record,
  maxSep: positive,
  likelihood: errorModelRules.likelihood,
  smearing: errorModelRules.smearing,
  ...modeRules,
};

async function climb(model: Model, starts: Start[], driver: Driver<Report>): Promise<Peaks> {
  const found = await runJob<
    Record<'conditional' | 'marginal', Float64Array> & {
      failure?: string;
      names: string[];
      points: { sites: Site[]; values: Float64Array }[];
    }
  >(
    {
      command: 'multiStart',
      model: model.snapshot,
      args: { starts: starts.map((start) => flatValues('a start', start)) },
    },
    driver,
  );
  if (found.failure !== undefined)
    refuse(`fitOrbit: no orbit that fits the data lies within the priors${found.failure && ` (${found.failure})`}`);
  return {
    values: found.points.map(({ sites, values }) => unpack(sites, values) as Start),
    width: (kind, first) => [0, 1].map((i) => found[kind][found.names.indexOf(first) + i]),
  };
}

/** The errors of positions are taken as stated, unless the best fit rejects them at about 3.5σ. */
function withSettledErrors(problem: Problem, best: Start): Problem {
  const { positions, priors, given } = problem;
  if (!positions || given.has('positionScale')) return problem;
  const isNeeded = best.positionScale ** 2 > 1 + 3.5 / Math.sqrt(positions.mjd.length);
  return isNeeded ? problem : { ...problem, priors: { ...priors, positionScale: 1 } };
}

/** The mean anomaly at tRef, counted from the periastron that the data place best. */
function phaseCentreOf(problem: Problem, best: Start): number {
  const turnsAhead = (timeOfBestPhase(problem, best) - problem.tRef) / best.period;
  return best.meanAnomaly - 360 * Math.round(best.meanAnomaly / 360 + turnsAhead) || 0;
}

function observedIn(input: OrbitData, errors: Observed['errors']): Observed {
  const { positions, velocities, data } = checked('fitOrbit: the data', input, {
    positions: anything,
    velocities: anything,
    data: anything,
  });
  const datasets = [data ?? []].flat().map((each) => arraysOf('fitOrbit', each) as unknown as OIArrays);
  const hasVelocities = velocities !== undefined && !(Array.isArray(velocities) && velocities.length === 0);
  if (positions === undefined && !hasVelocities && datasets.length === 0)
    refuse('fitOrbit needs positions, velocities or data');
  if (datasets.some(({ mjd }) => mjd === undefined)) refuse('fitOrbit needs visibilities with times (mjd)');
  return {
    positions: positions === undefined ? undefined : positionTable('fitOrbit', positions),
    series: hasVelocities ? seriesOf('fitOrbit', velocities) : [],
    datasets,
    isList: Array.isArray(data),
    errors,
  };
}

/** Finds the orbits that fit positions, velocities or visibilities, and samples their posterior. */
export async function fitOrbit(input: OrbitData, options: OrbitFitOptions = {}): Promise<OrbitFit> {
  const {
    priors = {},
    maxSep,
    likelihood,
    smearing,
    seed = randomSeed(),
    onProgress,
    ...sampling
  } = checked('fitOrbit', options, rules);
  const asked = Object.fromEntries(Object.entries(priors).filter(([, prior]) => prior !== undefined));
  const { signal, workers } = sampling;
  const during = (stage: Stage, from: number, to: number) => (fraction: number) =>
    onProgress?.({ stage, fraction: from + (to - from) * fraction });
  const driver = (report: (fraction: number) => void): Driver<Report> => ({
    signal,
    workers,
    onReport: (_, fraction) => report(fraction),
  });

  const observed = observedIn(input, { likelihood, smearing });
  const searched = observed.datasets.length > 0 ? 0.1 : 0;
  if (searched) observed.sightings = await findSightings(observed, maxSep, driver(during('search', 0, searched)));
  const open = problemOf(observed, asked);
  const searchLayout = (retrograde: boolean, phaseCentre: number): Layout => ({
    chart: allowsChart(open) ? { kind: 'elements', softening: 0, ringWidth: 0.02, retrograde } : undefined,
    phaseCentre,
  });
  const rough = orbitModel(open, searchLayout(false, 0));
  const starts = await findStarts(open, driver(during('search', searched, 0.25)));
  const first = await climb(rough, starts, driver(during('refine', 0.25, 0.33)));

  const [leader] = first.values;
  const problem = withSettledErrors(open, leader);
  const retrograde = leader.inc > 90;
  const phaseCentre = phaseCentreOf(problem, leader);
  const seeds = isMirrored(problem) ? onOneSide(first.values, problem) : first.values;
  const settled = orbitModel(problem, searchLayout(retrograde, phaseCentre));
  const peaks = await climb(
    settled,
    seeds.map((values) => withinPriors(values, problem)),
    driver(during('refine', 0.33, 0.35)),
  );
  const {
    model,
    chart,
    starts: distinct,
    targetAcceptance,
  } = await chooseModel(problem, peaks, phaseCentre, { seed, signal, workers });

  const fits = distinct.map((values) => ({ values }));
  const report = during('sample', 0.4, 1);
  const { modes, run, warnings } = await sampleModes(model, fits, {
    targetAcceptance,
    ...sampling,
    seed,
    complete: isMirrored(problem) ? (half) => withMirrorImages(half, problem, chart?.kind === 'arc') : undefined,
    onProgress: ({ fraction }) => report(fraction),
  });
  const found = modes.map(({ fit, ...mode }) => ({ ...mode, values: fit.values }));
  // The model that is returned reaches both nodes.
  const whole =
    chart?.kind === 'arc' ? orbitModel(problem, { chart: { ...chart, node: undefined }, phaseCentre }) : model;
  return {
    modes: found,
    run,
    model: whole.toJSON(),
    tRef: problem.tRef,
    seed,
    warnings: [...orbitWarnings(problem, found), ...warnings],
  };
}
