// The model of a binary, and the priors that a search chooses for it.

import type { Values } from '../../core/arrays.js';
import { portable } from '../../core/numbers.js';
import { check, either, finite, nonNegative, positive, type Rules, record } from '../../core/options.js';
import { type Distribution, distributionRule, LogUniform, Uniform } from '../../model/distributions.js';
import { Model } from '../../model/model.js';
import type { OIArrays } from '../data.js';
import type { ErrorModel } from '../errors.js';
import type { Parameter } from '../parameters.js';
import { sceneModel } from '../scene.js';
import { BinaryModelCartesian, UniformDisk } from '../sources.js';

/** A number fixes a diameter or an error scale, and a distribution has it fitted whether or not the data need it. */
export interface BinaryPriors {
  /** Uniform priors also confine the search. */
  dra?: Distribution;
  ddec?: Distribution;
  flux?: Distribution;
  'primary.diam'?: Distribution | number;
  'secondary.diam'?: Distribution | number;
  'noise.vis_scale'?: Distribution | number;
  'noise.phi_scale'?: Distribution | number;
}

export const priorRules: Rules<BinaryPriors> = {
  dra: distributionRule,
  ddec: distributionRule,
  flux: distributionRule,
  'primary.diam': either(distributionRule, nonNegative),
  'secondary.diam': either(distributionRule, nonNegative),
  'noise.vis_scale': either(distributionRule, positive),
  'noise.phi_scale': either(distributionRule, positive),
};

export const DIAMETERS = ['primary.diam', 'secondary.diam'] as const;
export const SCALES = ['noise.vis_scale', 'noise.phi_scale'] as const;
export const TAILS = 'likelihood.studentT';

type Settings = Partial<Record<keyof BinaryPriors, Parameter>>;

function sourceOf({ dra = 0, ddec = 0, flux = 0, ...rest }: Settings): BinaryModelCartesian {
  const [primary, secondary] = DIAMETERS.map((name) => rest[name]).map((diam) =>
    diam ? new UniformDisk({ diam }) : undefined,
  );
  return new BinaryModelCartesian({ dra, ddec, flux, primary, secondary });
}

/** The source with the `values` of a mode of `fitBinary`, or of one of its draws, to pass to `predict`. */
export function binarySource(values: Values): BinaryModelCartesian {
  check('binarySource: the values', values, record);
  for (const name of ['dra', 'ddec', 'flux']) check(`binarySource: ${name}`, values[name], finite);
  return sourceOf(values as Settings);
}

export interface Plan {
  priors: BinaryPriors;
  maxSep: number;
  /**
   * The position angle of a ridge, in radians. The sampler's coordinates are then `along` and `across` it, since
   * those of a box in `dra` and `ddec` would bend it.
   */
  ridge?: number;
}

/** The free sites of a position. */
export function positionSites({ ridge }: Plan, dra: number, ddec: number): Record<string, number> {
  if (ridge === undefined) return { dra, ddec };
  const [sin, cos] = [Math.sin(ridge), Math.cos(ridge)].map(portable);
  return { along: dra * sin + ddec * cos, across: dra * cos - ddec * sin };
}

export function binaryModel(data: OIArrays, { priors, maxSep, ridge }: Plan, errors: ErrorModel): Model {
  const model = new Model();
  const field = new Uniform(-maxSep, maxSep);
  if (ridge === undefined) {
    model.addVariable('dra', priors.dra ?? field).addVariable('ddec', priors.ddec ?? field);
  } else {
    model.addVariable('along', field).addVariable('across', field);
    model.deterministic('dra', `along * sin(${ridge}) + across * cos(${ridge})`);
    model.deterministic('ddec', `along * cos(${ridge}) - across * sin(${ridge})`);
  }
  const angle = 'degrees(atan2(dra, ddec))';
  model.deterministic('sep', 'sqrt(dra^2 + ddec^2)');
  model.deterministic('pa', `${angle} + 360 * (dra < 0)`, { period: 360 });
  // A diameter that is fixed is recorded, so that any draw describes the whole source.
  for (const name of DIAMETERS)
    if (typeof priors[name] === 'number' && priors[name] > 0) model.deterministic(name, priors[name]);
  const noise = { vis_scale: priors['noise.vis_scale'], phi_scale: priors['noise.phi_scale'] };
  return sceneModel(sourceOf({ ...priors, dra: 'dra', ddec: 'ddec' }), data, { ...errors, noise, model });
}

export const scalePrior = (typical: number): Distribution => new LogUniform(0.05, Math.max(100, 10 * typical));
export const tailPrior = (): Distribution => new LogUniform(1, 100);
