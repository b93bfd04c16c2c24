// The settings that every way of sampling shares, and the job that runs one chain with them.
import { flatValues, type ValuesInput } from '../core/arrays.js';
import { either, fraction, oneOf, positive, type Rules, whole } from '../core/options.js';
import type { Job } from '../core/task.js';
import { type Fitted, isFit, valuesOf } from '../fitting/fit.js';
import { type Mass, type MassForm, massRule, revived } from '../fitting/mass.js';
import type { Target } from '../model/target.js';

/** `'auto'` picks a form and adapts it. A named form is adapted. `'identity'` and a `Mass` stay fixed. */
export type MassOption = 'auto' | 'identity' | MassForm | Mass;

export interface Tuning {
  /** Where the search for a step size starts; the step itself if there is no warm-up. 0.01 by default. */
  stepSize?: number;
  /** A draw takes fewer than 2^maxTreeDepth steps; 10 by default. */
  maxTreeDepth?: number;
  /** By default it starts at 0.8, or 0.9 for a large fixed low-rank mass, and rises if late warm-up diverges. */
  targetAcceptance?: number;
  mass?: MassOption;
}

export interface Lengths {
  /** Draws kept from each chain; 1000 by default. */
  nSamples?: number;
  /** 500 by default. */
  nWarmup?: number;
  /** Transitions for each kept draw. By default 1, or 2 if warm-up finds the posterior bent. */
  thin?: number;
}

export const tuningRules: Rules<Tuning> = {
  stepSize: positive,
  maxTreeDepth: whole(1, 30),
  targetAcceptance: fraction,
  mass: either(oneOf('auto', 'identity', 'diagonal', 'dense', 'lowRank'), massRule),
};

export const lengthRules: Rules<Lengths> = { nSamples: whole(1, 1e8), nWarmup: whole(0, 1e8), thin: whole(1, 1e6) };

export const DEFAULTS = {
  stepSize: 0.01,
  maxTreeDepth: 10,
  mass: 'auto' as MassOption,
  nSamples: 1000,
  nWarmup: 500,
};

export function chainJob(
  command: string,
  { model }: Target,
  init: ValuesInput | Fitted,
  chain: number,
  settings: Tuning & { seed: number },
): Job {
  const start = { init: flatValues('the starting point', valuesOf(init)), initIsFit: isFit(init) };
  const { mass = DEFAULTS.mass } = settings;
  const args = { ...DEFAULTS, ...settings, ...start, mass: typeof mass === 'string' ? mass : revived(mass), chain };
  return { command, model, args };
}

export interface DrawStats {
  nSteps: number;
  treeDepth: number;
  diverging: boolean;
  energy: number;
  /** In the sampler's coordinates, so with the transforms' Jacobian. */
  logProb: number;
  acceptance: number;
}

/** In the order in which the core writes them. */
export const STATISTICS = ['nSteps', 'treeDepth', 'diverging', 'energy', 'logProb', 'acceptance'] as const;
