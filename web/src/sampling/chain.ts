import { type Site, unpack, type Values, type ValuesInput } from '../core/arrays.js';
import { refuse } from '../core/errors.js';
import { checked, randomSeed, record, seedRule } from '../core/options.js';
import { Task } from '../core/task.js';
import { type Fit, valuesOf } from '../fitting/fit.js';
import { type AnyModel, targetOf } from '../model/target.js';
import { chainJob, type DrawStats, lengthRules, type Tuning, tuningRules } from './settings.js';

export interface ChainOptions extends Tuning {
  init?: ValuesInput | Fit;
  /** The first so many transitions adapt; 500 by default. */
  nWarmup?: number;
  seed?: number;
}

/** The point that one leapfrog step reached. */
export interface TrajectoryPoint {
  values: Values;
  energy: number;
  /** Forwards or backwards in time. */
  direction: 1 | -1;
  /** The doubling that it belongs to, from 1. */
  depth: number;
}

export interface Transition extends DrawStats {
  /** The new draw, and the one before it. */
  values: Values;
  start: Values;
  /** In the order in which the steps were taken. */
  trajectory: TrajectoryPoint[];
  stepSize: number;
  warmup: boolean;
}

interface Outcome extends Pick<Transition, 'stepSize' | 'warmup'> {
  values: Float64Array;
  stats: Float64Array;
  path: (Omit<TrajectoryPoint, 'values'> & { values: Float64Array })[];
}

let registry: FinalizationRegistry<Task<unknown, Outcome>> | undefined;

/** One chain, a transition at a time. It makes the same transitions as the first chain of `sample`. */
export class Chain {
  readonly seed: number;
  readonly #sites: readonly Site[];
  #task: Task<unknown, Outcome> | undefined;

  constructor(model: AnyModel, options: ChainOptions = {}) {
    const rules = { init: record, nWarmup: lengthRules.nWarmup, ...tuningRules, seed: seedRule };
    const { init = {}, seed = randomSeed(), ...settings } = checked('Chain', options, rules);
    const target = targetOf('Chain', model, valuesOf(init));
    this.seed = seed;
    this.#sites = target.sites;
    this.#task = new Task(chainJob('trajectories', target, init, 0, { ...settings, seed }));
    registry ??= new FinalizationRegistry((task) => task.release());
    registry.register(this, this.#task);
  }

  step(): Transition {
    const task = this.#task ?? refuse('this chain has ended: it was disposed, or its model threw');
    try {
      const { values, stats, path, stepSize, warmup } = task.advance(Infinity).result;
      const [start, ...trajectory] = path.map((point) => ({ ...point, values: unpack(this.#sites, point.values) }));
      const [nSteps, treeDepth, diverging, energy, logProb, acceptance] = stats;
      const drawn = { values: unpack(this.#sites, values), start: start.values, trajectory };
      return { ...drawn, nSteps, treeDepth, diverging: diverging !== 0, energy, logProb, acceptance, stepSize, warmup };
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  /** Frees the chain's memory now, which otherwise happens when it is collected. */
  dispose(): void {
    this.#task?.release();
    this.#task = undefined;
  }
}
