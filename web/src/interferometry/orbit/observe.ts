// Likelihoods of positions and velocities, for any model.
import { refuse } from '../../core/errors.js';
import { check, checked, either, isRecord, rule, text } from '../../core/options.js';
import type { ModelJSON } from '../../model/description.js';
import { Distribution } from '../../model/distributions.js';
import type { Model } from '../../model/model.js';
import { asModel } from '../../model/target.js';
import { Binder, type Parameter, parameter } from '../parameters.js';
import { bindBounded } from './elements.js';
import {
  type Positions,
  positionTable,
  type Series,
  seriesOf,
  type Velocities,
  velocityTable,
} from './measurements.js';
import { type KeplerOrbit, orbitRule } from './orbit.js';

/** Adds a statement about an orbit. A second one of its kind is named `positions2`, and so on. */
function observe(
  owner: string,
  given: Model | ModelJSON,
  orbit: KeplerOrbit,
  kind: string,
  members: (binder: Binder) => object,
): Model {
  const model = asModel(owner, given);
  check(`${owner}: the orbit`, orbit, orbitRule);
  const binder = new Binder(owner, model);
  const earlier = model.snapshot.description.statements.filter((statement) => statement.kind === kind).length;
  const name = earlier > 0 ? `${kind}${earlier + 1}` : kind;
  return model.atomically(() => model.add({ kind, name, orbit: orbit.describe(binder, 'orbit.'), ...members(binder) }));
}

export interface PositionOptions {
  /** Multiplies the errors; its site is `positionScale`. */
  scale?: Parameter;
  /** Goes before the name of a new site. */
  prefix?: string;
}

/** Adds the normal likelihood of the secondary's positions, and returns the model. */
export function observePositions(
  model: Model | ModelJSON,
  orbit: KeplerOrbit,
  positions: Positions,
  options: PositionOptions = {},
): Model {
  const owner = 'observePositions';
  const { scale, prefix = '' } = checked(owner, options, { scale: parameter, prefix: text });
  const table = positionTable(owner, positions);
  return observe(owner, model, orbit, 'positions', (binder) => ({
    table,
    scale: binder.bind(`${prefix}positionScale`, scale),
  }));
}

/**
 * A number or a formula is shared, and a prior gives each instrument a site of its own, such as `gamma.HARPS`.
 * The keys of an object are instruments, stars, or both as in `HARPS.secondary`.
 */
export type PerInstrument = Parameter | Readonly<Record<string, Parameter>>;

export interface VelocityOptions {
  /** M₂/M₁, and the parallax in mas. */
  massRatio?: Parameter;
  parallax?: Parameter;
  /** Or else the semi-amplitudes of the stars that are observed, in km/s. */
  K1?: Parameter;
  K2?: Parameter;
  /** The velocity of the centre of mass, and an error added in quadrature. Both are in km/s, and 0 by default. */
  gamma?: PerInstrument;
  jitter?: PerInstrument;
  /** Goes before the names of new sites. */
  prefix?: string;
}

const perInstrument = either(
  parameter,
  rule('an object of those', (value) => isRecord(value) && Object.values(value).every(parameter.holds)),
);

/** @internal Refuses amplitudes that are given in both ways, or in neither. */
export function checkAmplitudes(owner: string, { massRatio, parallax, K1, K2 }: VelocityOptions): void {
  const physical = [massRatio, parallax].filter((given) => given !== undefined).length;
  if (physical !== (K1 === undefined && K2 === undefined ? 2 : 0))
    refuse(`${owner} needs either massRatio and parallax, or the semi-amplitudes K1 and K2`);
}

/** @internal An instrument's part in the names of sites, which cannot hold a back-quote. */
export const labelOf = ({ instrument }: Series): string => instrument.replaceAll('`', "'") || 'unnamed';

function bindEach(binder: Binder, path: string, given: PerInstrument, series: readonly Series[]): unknown[] {
  const labels = new Set(series.map(labelOf));
  if (parameter.holds(given) && !(given instanceof Distribution && labels.size > 1))
    return Array(series.length).fill(binder.bind(path, given));
  const byKey =
    given instanceof Distribution ? Object.fromEntries([...labels].map((label) => [label, given])) : (given as object);
  const keys = series.map(
    (each) =>
      [`${labelOf(each)}.${each.star}`, labelOf(each), each.star].find((key) => Object.hasOwn(byKey, key)) ??
      refuse(`${binder.owner}: ${path} has no entry for the ${each.star} in the instrument '${labelOf(each)}'`),
  );
  const unused = Object.keys(byKey).find((key) => !keys.includes(key));
  if (unused !== undefined)
    refuse(
      `${binder.owner}: ${path} names '${unused}', which no velocities use; the instruments are ${[...labels].join(', ')}`,
    );
  const bound = binder.bindAll(`${path}.`, byKey);
  return keys.map((key) => bound[key]);
}

/** Adds the normal likelihood of either star's radial velocities, and returns the model. */
export function observeVelocities(
  model: Model | ModelJSON,
  orbit: KeplerOrbit,
  velocities: Velocities,
  options: VelocityOptions = {},
): Model {
  const owner = 'observeVelocities';
  const {
    gamma = 0,
    jitter = 0,
    prefix = '',
    ...amplitudes
  } = checked(owner, options, {
    massRatio: parameter,
    parallax: parameter,
    K1: parameter,
    K2: parameter,
    gamma: perInstrument,
    jitter: perInstrument,
    prefix: text,
  });
  checkAmplitudes(owner, amplitudes);
  const series = seriesOf(owner, velocities);
  return observe(owner, model, orbit, 'velocities', (binder) => ({
    table: velocityTable(series),
    ...Object.fromEntries(
      (['massRatio', 'parallax', 'K1', 'K2'] as const).map((name) => [
        name,
        bindBounded(binder, prefix + name, amplitudes[name]),
      ]),
    ),
    gamma: bindEach(binder, `${prefix}gamma`, gamma, series),
    jitter: bindEach(binder, `${prefix}jitter`, jitter, series),
  }));
}
