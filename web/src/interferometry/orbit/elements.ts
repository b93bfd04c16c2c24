// An orbit's elements as a model's sites. Where their priors allow, they are sampled together in a chart: coordinates
// in which the posterior is nearly Gaussian. The elements stay the model's own parameters, with the priors as given.

import { mapValues } from '../../core/arrays.js';
import { least, most } from '../../core/numbers.js';
import { Distribution } from '../../model/distributions.js';
import { centreOf, descriptionOf, rangeOf } from '../../model/priors.js';
import type { Binder } from '../parameters.js';
import type { OrbitParameters } from './orbit.js';

/** The core's chart.hpp describes these. */
export interface Chart {
  kind: 'elements' | 'state' | 'arc';
  softening: number;
  ringWidth: number;
  retrograde?: boolean;
  lead?: number;
  length?: number;
  time?: number;
  node?: number;
}

const UNBOUNDED = ['Normal', 'StudentT', 'Cauchy', 'Flat'];
/** These lie between 0 and a limit. */
const LIMITS: Record<string, number> = { ecc: 1, inc: 180 };
const UNLIMITED = ['omega', 'Omega', 'meanAnomaly', 'positionAngle', 't_peri'];

/** The bounds that cut a prior, such as a normal one on a parallax, to where its quantity has a meaning. */
export function boundsFor(prior: unknown, name = ''): { lower?: number; upper?: number } {
  const { type, high } = descriptionOf(prior);
  if (UNLIMITED.includes(name)) return {};
  return {
    lower: UNBOUNDED.includes(type as string) ? 0 : undefined,
    upper: high === undefined && type !== 'Beta' ? LIMITS[name] : undefined,
  };
}

export const bindBounded = (binder: Binder, path: string, given: unknown, name?: string): unknown =>
  binder.bind(path, given, boundsFor(given, name));

/** Whether a wide prior expects the period to be longer than the visibilities' span, which holds tRef. */
function expectsArc({ period, tRef = NaN }: OrbitParameters, { datasets }: Binder): boolean {
  const times = datasets.flatMap(({ mjd = [] }) => Array.from(mjd));
  const [first, last] = [least(times), most(times)];
  const [low, high] = rangeOf(period);
  return first < tRef && tRef < last && last - first < centreOf(period) && high > 2 * low;
}

/** A chart for priors that have no edge inside it. It has not seen a fit, so it is a compromise. */
export function chartFor(parameters: OrbitParameters, binder: Binder): Chart | undefined {
  const { period, ecc, a_mas, inc, omega, Omega, meanAnomaly, positionAngle } = parameters;
  const [shape, size, tilt] = [ecc, a_mas, inc].map(descriptionOf);
  const isFixed = ({ type, ...args }: Distribution['description']) =>
    type !== undefined && Object.values(args).every((arg) => typeof arg === 'number');
  const isEdgeless =
    [omega, Omega, meanAnomaly ?? positionAngle].every((angle) => descriptionOf(angle).type === 'AngleVector') &&
    tilt.type === 'IsotropicInclination' &&
    tilt.low === 0 &&
    tilt.high === 180 &&
    (shape.type === 'Beta' || (shape.type === 'Uniform' && shape.low === 0)) &&
    isFixed(shape) &&
    isFixed(size);
  if (!isEdgeless || !binder.model?.snapshot.description.flatCoordinates) return undefined;
  const chart = { softening: 0.01, ringWidth: (descriptionOf(Omega).ringWidth as number | undefined) ?? 0.1 };
  if (!expectsArc(parameters, binder)) return { kind: 'elements', ...chart };
  // With this unit of time, the pull's coordinate is linear up to several times the expected period.
  return { kind: 'arc', ...chart, length: centreOf(a_mas) || 1, time: centreOf(period) / 2 };
}

/** Adds the sites, and returns the orbit as the core reads it. */
export function bindElements(
  binder: Binder,
  prefix: string,
  parameters: OrbitParameters,
  chart?: Chart,
): Record<string, unknown> {
  const priors: Record<string, object> = {};
  const orbit = mapValues(parameters as unknown as Record<string, unknown>, (given, name) => {
    const isJoint = chart && given instanceof Distribution && (name !== 'period' || chart.kind !== 'elements');
    if (!isJoint) return bindBounded(binder, prefix + name, given, name);
    priors[name] = { name: prefix + name, distribution: given.description, ...boundsFor(given, name) };
    return `\`${prefix}${name}\``;
  });
  if (chart) binder.model?.add({ kind: 'elements', name: `${prefix}chart`, priors, chart, period: orbit.period });
  return { type: 'KeplerOrbit', ...orbit };
}
