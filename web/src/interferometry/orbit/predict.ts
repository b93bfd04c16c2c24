// Where the stars of an orbit with fixed numbers are, and how fast they move.
import { flatten, mapValues, type Numbers, type Values } from '../../core/arrays.js';
import { refuse } from '../../core/errors.js';
import { check, checked, either, finite, nonNegative, positive, record, whole } from '../../core/options.js';
import { call } from '../../core/wasm.js';
import { drawsOf, type HasDraws } from '../../results/draws.js';
import { Binder } from '../parameters.js';
import { checkAmplitudes } from './observe.js';
import { KeplerOrbit, type OrbitParameters, orbitRule } from './orbit.js';

export interface OrbitPrediction {
  /** The fraction of a period since periastron. */
  phase: Float64Array;
  /** In mas and degrees; absent if the orbit has no `a_mas`. */
  dra?: Float64Array;
  ddec?: Float64Array;
  sep?: Float64Array;
  pa?: Float64Array;
  /** The primary's and the secondary's radial velocity in km/s, where the amplitude is known. */
  rv1?: Float64Array;
  rv2?: Float64Array;
}

/** As in `observeVelocities`. */
export type Amplitudes = Partial<Record<'massRatio' | 'parallax' | 'K1' | 'K2' | 'gamma', number>>;

const ELEMENTS = ['period', 'ecc', 'a_mas', 'inc', 'omega', 'Omega', 't_peri'];

const pick = (values: Values, names: string[]) =>
  Object.fromEntries(
    names.map((name) => [name, values[name] ?? values[`orbit.${name}`]]).filter(([, x]) => x !== undefined),
  );

/**
 * `orbit` is a `KeplerOrbit` with fixed numbers, or values by site name, such as a mode or a draw of `fitOrbit`.
 * Values bring their own amplitudes and `gamma`, which the options override.
 */
export function predictOrbit(orbit: KeplerOrbit | Values, mjd: Numbers, options: Amplitudes = {}): OrbitPrediction {
  const owner = 'predictOrbit';
  check(`${owner}: the orbit`, orbit, either(orbitRule, record));
  const rules = { massRatio: nonNegative, parallax: positive, K1: nonNegative, K2: nonNegative, gamma: finite };
  const { gamma, ...given } = checked(owner, options, rules);
  const values = orbit instanceof KeplerOrbit ? {} : orbit;
  const isGiven = Object.keys(given).length > 0;
  if (isGiven) checkAmplitudes(owner, given);
  const own = pick(values, 'massRatio' in values && 'parallax' in values ? ['massRatio', 'parallax'] : ['K1', 'K2']);
  const kepler = orbit instanceof KeplerOrbit ? orbit : new KeplerOrbit(pick(values, ELEMENTS) as OrbitParameters);
  const times = flatten(`${owner}: mjd`, mjd).values;
  if (times.length === 0 || !times.every(Number.isFinite)) refuse(`${owner}: mjd must be one or more finite times`);
  return call('predictOrbit', {
    orbit: kepler.describe(new Binder(owner), 'orbit.'),
    mjd: times,
    gamma: gamma ?? values.gamma,
    ...(isGiven ? given : own),
  });
}

/** Evenly spaced draws of a run, each as values by site name, for `predictOrbit`. */
export function orbitDraws(run: HasDraws, count = 100): Values[] {
  check('orbitDraws: the count', count, whole(1));
  const { trace, count: all } = drawsOf('orbitDraws', run);
  const size = Math.min(count, all);
  return Array.from({ length: size }, (_, i) =>
    mapValues(trace, (column) => column[Math.floor(((i + 0.5) * all) / size)]),
  );
}
