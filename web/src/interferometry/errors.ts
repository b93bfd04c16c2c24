// How a dataset's errors are modelled.
import { mapValues } from '../core/arrays.js';
import { checked, either, flag, oneOf, type Rule, type Rules, record } from '../core/options.js';
import { type Binder, type Parameter, parameter } from './parameters.js';

/** An error becomes √((scale σ)² + added²). */
export interface Noise {
  vis_scale?: Parameter;
  phi_scale?: Parameter;
  /** Added to the error of V², as it is and as a fraction of the model's V². */
  vis_error?: Parameter;
  vis_error_rel?: Parameter;
  /** Added to the error of a closure phase, in radians. */
  phi_error?: Parameter;
  /** The true wavelengths over the stated ones. */
  wavel_scale?: Parameter;
  /** How far the data see the sky turned, in degrees from North through East. */
  north_angle?: Parameter;
}

export interface ErrorModel {
  noise?: Noise;
  /** The widths of gains in ln|V| that a frame's channels share. They are integrated out. */
  gains?: { telescope?: Parameter; baseline?: Parameter; chromatic?: Parameter };
  /** The widths of phase offsets that a frame's channels share, in radians. They are integrated out. */
  closureOffsets?: { baseline?: Parameter; triangle?: Parameter };
  likelihood?: 'normal' | { studentT: Parameter };
  /** By default, on whenever the data have channel widths. */
  smearing?: boolean;
}

/** Errors that are out by more than this factor mean that the model, or the calibration, is wrong. */
export const POOR_SCALE = 5;

const TERMS = {
  noise: ['vis_scale', 'phi_scale', 'vis_error', 'vis_error_rel', 'phi_error', 'wavel_scale', 'north_angle'],
  gains: ['telescope', 'baseline', 'chromatic'],
  closureOffsets: ['baseline', 'triangle'],
  likelihood: ['studentT'],
};

export const errorModelRules: Rules<ErrorModel> = {
  noise: record,
  gains: record,
  closureOffsets: record,
  likelihood: either(oneOf('normal'), record),
  smearing: flag,
};

export function bindSection(
  binder: Binder,
  section: keyof typeof TERMS,
  path: string,
  given: object,
): Record<string, unknown> {
  const rules: Record<string, Rule> = Object.fromEntries(TERMS[section].map((name) => [name, parameter]));
  return binder.bindAll(`${path}.`, checked(`${binder.owner}: ${section}`, given, rules));
}

/** The members of a scene statement that describe its errors. */
export function bindErrors(
  binder: Binder,
  prefix: string,
  { noise, gains, closureOffsets, likelihood, smearing }: ErrorModel,
): object {
  const sections = mapValues(
    { noise, gains, closureOffsets },
    (given, name) => given && bindSection(binder, name as keyof typeof TERMS, prefix + name, given),
  );
  const tails = typeof likelihood === 'object' && bindSection(binder, 'likelihood', `${prefix}likelihood`, likelihood);
  return { ...sections, ...tails, smearing };
}
