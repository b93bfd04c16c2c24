// The secondary's orbit about the primary. Angles are in degrees, the period in days, and times are MJD.
import { refuse } from '../../core/errors.js';
import { checked, finite, positive, rule, text } from '../../core/options.js';
import { AngleVector, Distribution, IsotropicInclination } from '../../model/distributions.js';
import { type Binder, type Parameter, Parametric, parameter } from '../parameters.js';
import { type BinaryParameters, fluxRule, Source, starRules } from '../sources.js';
import { bindElements, chartFor } from './elements.js';

export interface OrbitParameters {
  period: Parameter;
  ecc: Parameter;
  /** The semi-major axis. An orbit that is seen only in velocities may leave out this, `inc` and `Omega`. */
  a_mas?: Parameter;
  /** Below 90° the position angle increases. */
  inc?: Parameter;
  /** The secondary's argument of periastron; the primary's is 180° less. */
  omega: Parameter;
  /** The position angle of the node at which the secondary recedes. */
  Omega?: Parameter;
  /** The phase is one of: a time of periastron, or the mean anomaly or the position angle at `tRef`. */
  t_peri?: Parameter;
  meanAnomaly?: Parameter;
  /** A prior on it is weighted so that a uniform one is uniform in the mean anomaly. */
  positionAngle?: Parameter;
  tRef?: number;
}

const PHASES = ['t_peri', 'meanAnomaly', 'positionAngle'];
const ON_SKY = ['a_mas', 'inc', 'Omega'];
const optional = { ...Object.fromEntries([...ON_SKY, ...PHASES].map((name) => [name, parameter])), tRef: finite };

/** Its priors become sites such as `orbit.period`, once in each model however often the orbit is used there. */
export class KeplerOrbit extends Parametric<OrbitParameters> {
  readonly #name: string | undefined;
  /** Statements are known by identity, so one that was rolled back is forgotten, and one in a copy is found. */
  readonly #statements = new WeakSet<object>();

  /** `name` replaces `orbit` in the sites' names, for a model with several orbits. */
  constructor(parameters: OrbitParameters, options: { name?: string } = {}) {
    super('KeplerOrbit', parameters, { period: parameter, ecc: parameter, omega: parameter }, optional);
    this.#name = checked('KeplerOrbit', options, { name: text }).name;
    const has = (name: string) => name in this.parameters;
    if (PHASES.filter(has).length !== 1)
      refuse('KeplerOrbit needs exactly one of t_peri, meanAnomaly and positionAngle');
    if (!has('t_peri') && !has('tRef')) refuse(`KeplerOrbit needs tRef, the MJD at which ${PHASES.find(has)} holds`);
    if (ON_SKY.some(has) && !ON_SKY.every(has))
      refuse(`KeplerOrbit needs ${ON_SKY.filter((name) => !has(name)).join(' and ')}`);
  }

  /** @internal */
  override describe(binder: Binder, path: string): object {
    const { model } = binder;
    const known = model?.snapshot.description.statements.find((statement) => this.#statements.has(statement));
    if (known) return known.orbit as object;
    const prefix = this.#name === undefined ? path : `${this.#name}.`;
    const name = `${prefix}elements`;
    if (model?.snapshot.description.statements.some((statement) => statement.name === name)) {
      refuse(
        `${binder.owner}: the model already has an orbit named '${prefix.slice(0, -1)}'. Pass the same KeplerOrbit to share it, or give this one a { name }`,
      );
    }
    const orbit = bindElements(binder, prefix, this.parameters, chartFor(this.parameters, binder));
    const statement = {
      kind: 'orbit',
      name,
      orbit,
      uniformPhase: this.parameters.positionAngle instanceof Distribution,
    };
    model?.add(statement);
    this.#statements.add(statement);
    return orbit;
  }
}

export const orbitRule = rule('a KeplerOrbit', (value) => value instanceof KeplerOrbit);

/** Isotropic priors, to spread into a `KeplerOrbit`'s parameters. */
export function orientationPriors(
  options: { ringWidth?: number } = {},
): Record<'inc' | 'omega' | 'Omega', Distribution> {
  const { ringWidth } = checked('orientationPriors', options, { ringWidth: positive });
  return {
    inc: new IsotropicInclination(),
    omega: new AngleVector({ ringWidth }),
    Omega: new AngleVector({ ringWidth }),
  };
}

/** A binary whose companion is where the orbit puts it at each sample's time. */
export class OrbitalBinary extends Source<BinaryParameters & { orbit: KeplerOrbit }> {
  constructor(parameters: OrbitalBinary['parameters']) {
    super('OrbitalBinary', parameters, { orbit: orbitRule, flux: fluxRule }, starRules);
  }
}
