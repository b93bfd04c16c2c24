// Distributions are only descriptions. The core checks their arguments when they join a model.
import { refuse, show } from '../core/errors.js';
import { anything, check, checked, flag, isRecord, listOf, positive, rule } from '../core/options.js';
import { type Argument, encodeArgument } from './description.js';

export class Distribution {
  /** Its type and arguments, as plain data. */
  readonly description: Readonly<Record<string, unknown>>;

  protected constructor(type: string, args: Record<string, unknown>, settings: object = {}) {
    const encoded = Object.entries(args).map(([name, given]) => [name, encodeArgument(`${type}: ${name}`, given)]);
    this.description = { type, ...Object.fromEntries(encoded), ...settings };
  }
}

export const distributionRule = rule(
  'a distribution, such as new Normal(0, 1)',
  (value) => value instanceof Distribution,
);

/** An argument that may instead be given on another scale, as `{ logit }` or `{ log }`. */
function onEitherScale(type: string, given: unknown, plain: string, other: string): Record<string, unknown> {
  return isRecord(given) ? justOne(type, given, plain, other) : { [plain]: given };
}

function justOne(type: string, given: unknown, first: string, second: string): Record<string, unknown> {
  const names = isRecord(given) ? Object.keys(given) : [];
  if (names.length !== 1 || ![first, second].includes(names[0])) {
    refuse(
      `${type} takes either { ${first} } or { ${second} }, but got ${isRecord(given) ? `{ ${names.join(', ')} }` : show(given)}`,
    );
  }
  return given as Record<string, unknown>;
}

export class Normal extends Distribution {
  constructor(mu: Argument, sigma: Argument) {
    super('Normal', { mu, sigma });
  }
}

export class HalfNormal extends Distribution {
  constructor(sigma: Argument) {
    super('HalfNormal', { sigma });
  }
}

/** `mu` and `sigma` are those of the logarithm. */
export class LogNormal extends Distribution {
  constructor(mu: Argument, sigma: Argument) {
    super('LogNormal', { mu, sigma });
  }
}

export class StudentT extends Distribution {
  constructor(nu: Argument, mu: Argument, sigma: Argument) {
    super('StudentT', { nu, mu, sigma });
  }
}

export class Cauchy extends Distribution {
  constructor(mu: Argument, sigma: Argument) {
    super('Cauchy', { mu, sigma });
  }
}

export class HalfCauchy extends Distribution {
  constructor(sigma: Argument) {
    super('HalfCauchy', { sigma });
  }
}

export class Exponential extends Distribution {
  constructor(rate: Argument) {
    super('Exponential', { rate });
  }
}

export class Gamma extends Distribution {
  constructor(shape: Argument, rate: Argument) {
    super('Gamma', { shape, rate });
  }
}

export class InverseGamma extends Distribution {
  constructor(shape: Argument, scale: Argument) {
    super('InverseGamma', { shape, scale });
  }
}

export class Beta extends Distribution {
  constructor(a: Argument, b: Argument) {
    super('Beta', { a, b });
  }
}

export class Uniform extends Distribution {
  constructor(low: Argument, high: Argument) {
    super('Uniform', { low, high });
  }
}

export class LogUniform extends Distribution {
  constructor(low: Argument, high: Argument) {
    super('LogUniform', { low, high });
  }
}

/** Improper. Bounds only restrict it. */
export class Flat extends Distribution {
  constructor() {
    super('Flat', {});
  }
}

/** An angle in radians, with no edge at the wrap. */
export class VonMises extends Distribution {
  constructor(mu: Argument, kappa: Argument) {
    super('VonMises', { mu, kappa });
  }
}

export class Dirichlet extends Distribution {
  constructor(alpha: Argument) {
    super('Dirichlet', { alpha });
  }
}

/** The lower Cholesky factor of an n × n correlation matrix. */
export class LKJCholesky extends Distribution {
  constructor(n: Argument, eta: Argument) {
    super('LKJCholesky', { n, eta });
  }
}

/** Its variance is mean + mean² / concentration. */
export class NegativeBinomial extends Distribution {
  constructor(mean: Argument, concentration: Argument) {
    super('NegativeBinomial', { mean, concentration });
  }
}

export class MultivariateNormal extends Distribution {
  constructor(mean: Argument, spread: { covariance: Argument } | { cholesky: Argument }) {
    super('MultivariateNormal', { mean, ...justOne('MultivariateNormal', spread, 'covariance', 'cholesky') });
  }
}

export class Bernoulli extends Distribution {
  constructor(p: Argument | { logit: Argument }) {
    super('Bernoulli', onEitherScale('Bernoulli', p, 'p', 'logit'));
  }
}

export class Binomial extends Distribution {
  constructor(n: Argument, p: Argument | { logit: Argument }) {
    super('Binomial', { n, ...onEitherScale('Binomial', p, 'p', 'logit') });
  }
}

export class Poisson extends Distribution {
  constructor(rate: Argument | { log: Argument }) {
    super('Poisson', onEitherScale('Poisson', rate, 'rate', 'log'));
  }
}

/** Categories count from 0. */
export class Categorical extends Distribution {
  constructor(p: Argument | { logit: Argument }) {
    super('Categorical', onEitherScale('Categorical', p, 'p', 'logit'));
  }
}

export class Mixture extends Distribution {
  constructor(weights: Argument, components: readonly Distribution[]) {
    check('Mixture: components', components, listOf(distributionRule));
    super('Mixture', { weights }, { components: components.map((component) => component.description) });
  }
}

export interface AngleVectorOptions {
  /** With `kappa`, a von Mises prior. Without them the angle is uniform. */
  mean?: Argument;
  kappa?: Argument;
  /** Whether angles 180° apart are alike. */
  axial?: boolean;
  /** The radial width of the ring on which the angle is sampled; 0.25 by default. */
  ringWidth?: number;
}

/** An angle in degrees, sampled as a point of the plane so that it has no edge at the wrap. */
export class AngleVector extends Distribution {
  constructor(options: AngleVectorOptions = {}) {
    const rules = { mean: anything, kappa: anything, axial: flag, ringWidth: positive };
    const { axial, ringWidth, ...args } = checked('AngleVector', options, rules);
    super('AngleVector', args, { axial, ringWidth });
  }
}

/** An inclination in degrees whose cosine is uniform. */
export class IsotropicInclination extends Distribution {
  constructor(low: Argument = 0, high: Argument = 180) {
    super('IsotropicInclination', { low, high });
  }
}
