// Fixed mass matrices. Momenta are N(0, M), so the ideal M is the posterior's precision.
import {
  flatten,
  flatValues,
  isArray,
  mapValues,
  type Numbers,
  plainArray,
  rowsOf,
  type ValuesInput,
} from '../core/arrays.js';
import { refuse, type Warning } from '../core/errors.js';
import { check, checked, isRecord, oneOf, rule } from '../core/options.js';
import { callJob } from '../core/task.js';
import { call } from '../core/wasm.js';
import { type AnyModel, targetOf } from '../model/target.js';
import { type Fit, isFit, valuesOf } from './fit.js';

export type MassForm = 'diagonal' | 'dense' | 'lowRank';

/** A fixed mass matrix, in the sampler's coordinates. */
export interface Mass {
  form: MassForm;
  dimension: number;
  /** The directions that it holds besides its diagonal. */
  rank: number;
  /**
   * M⁻¹. It is `matrix` if dense, and otherwise D^½ (I + U (Λ − I) Uᵀ) D^½, where D is `diagonal`, Λ is
   * `eigenvalues`, and `matrix` holds the columns of U one after another.
   */
  inverse: { diagonal: Float64Array; matrix: Float64Array; eigenvalues: Float64Array };
}

export interface GaussNewtonMass extends Mass {
  /** Of the coordinates. */
  names: string[];
  /** The ratio of the extreme eigenvalues once the matrix is scaled; NaN for the diagonal form. */
  condition: number;
  warnings: Warning[];
}

export const massRule = rule(
  'a fixed mass matrix with its arrays intact',
  (value) =>
    isRecord(value) &&
    isRecord(value.inverse) &&
    Object.values(value.inverse).every((part) => isArray(part) || isRecord(part)),
);

/** JSON turns a typed array into an object with numbered keys. */
export function revived(mass: Mass): object {
  const array = (part: object, name: string) =>
    flatten(`the mass's ${name}`, isArray(part) ? part : Object.values(part)).values;
  return { ...mass, inverse: mapValues(mass.inverse, array) };
}

function massFrom(owner: string, matrix: Numbers, isPrecision: boolean): Mass {
  const { shape, values } = flatten(`${owner}: the matrix`, matrix);
  if (values.length === 0 || shape.length > 2 || (shape.length === 2 && shape[0] !== shape[1])) {
    refuse(`${owner} needs a square matrix or its diagonal, but got shape (${shape.join(', ')})`);
  }
  return call('massFromMatrix', { values, rows: shape[0] ?? 1, isPrecision });
}

/** The ideal mass for a posterior with this covariance, or with these variances. */
export const massFromCovariance = (covariance: Numbers): Mass => massFrom('massFromCovariance', covariance, false);

/** The mass that is this matrix, or this diagonal. */
export const massFromPrecision = (precision: Numbers): Mass => massFrom('massFromPrecision', precision, true);

function entries(owner: string, mass: Mass, inverse: boolean): number[] | number[][] {
  check(`${owner}: the mass`, mass, massRule);
  const values = call<Float64Array>('massMatrix', { mass: revived(mass), inverse });
  return mass.form === 'diagonal' ? plainArray(values) : rowsOf(values, mass.dimension);
}

/** M as nested rows, or as a vector if it is diagonal. */
export const massMatrix = (mass: Mass): number[] | number[][] => entries('massMatrix', mass, false);

/** M⁻¹ as nested rows, or as a vector if it is diagonal. */
export const inverseMassMatrix = (mass: Mass): number[] | number[][] => entries('inverseMassMatrix', mass, true);

/**
 * The mass matrix F = JᵀJ + diag(P), from the curvature of the likelihood and the priors. Plain values are
 * used as given. From a fit, it first moves to the mode of the density that the sampler sees.
 */
export function gaussNewtonMass(
  model: AnyModel,
  at: Fit | ValuesInput,
  options: { form?: MassForm | 'auto' } = {},
): GaussNewtonMass {
  const { form } = checked('gaussNewtonMass', options, { form: oneOf('auto', 'diagonal', 'dense', 'lowRank') });
  const values = flatValues('gaussNewtonMass: the point', valuesOf(at));
  const { mass, ...rest } = callJob<{ mass: Mass } & Omit<GaussNewtonMass, keyof Mass>>({
    command: 'gaussNewtonMass',
    model: targetOf('gaussNewtonMass', model, valuesOf(at)).model,
    args: { values, isFit: isFit(at), form },
  });
  return { ...mass, ...rest };
}
