import type { Values, ValuesInput } from '../core/arrays.js';
import { refuse } from '../core/errors.js';
import {
  callback,
  check,
  checked,
  finite,
  flag,
  isRecord,
  nonNegative,
  oneOf,
  positive,
  randomSeed,
  record,
  rule,
  seedRule,
  whole,
} from '../core/options.js';
import { drain, runBlocking } from '../core/task.js';
import { type Fit, valuesOf } from '../fitting/fit.js';
import { type AnyModel, targetOf } from '../model/target.js';
import type { Progress } from '../workers/jobs.js';
import { fromPoint, isUTurn, type PhasePoint } from './dynamics.js';
import { type ChainReport, type ChainResult, type Run, RunBuilder } from './run.js';
import {
  chainJob,
  DEFAULTS,
  type Lengths,
  lengthRules,
  type MassOption,
  type Tuning,
  tuningRules,
} from './settings.js';

export interface NUTSOptions extends Tuning {
  /** Of runs that give none of their own, and of `buildTree`. */
  seed?: number;
}

export interface NUTSSampleOptions extends Lengths {
  /** Another name for `nWarmup`. */
  burnIn?: number;
  seed?: number;
  onProgress?: (progress: Progress) => void;
  /** Logs progress to the console. */
  verbose?: boolean;
}

export interface Tree {
  positionMinus: Values;
  positionPlus: Values;
  momentumMinus: Values;
  momentumPlus: Values;
  gradMinus: Values;
  gradPlus: Values;
  /** Drawn uniformly from the tree's states that are in the slice, of which there are `nValid`. */
  positionPrime: Values;
  nValid: number;
  /** Whether some subtree made a U-turn, or the energy error passed 1000. */
  stop: boolean;
  /** The sum of min(1, exp(H0 − H)) over the `nAlpha` steps that were taken. */
  alpha: number;
  nAlpha: number;
}

const DEFAULT_TARGET = 0.8;
const notNaN = rule('a number', (value) => typeof value === 'number' && !Number.isNaN(value));
const propertyRules = { ...tuningRules, mu: finite, gamma: positive, t0: nonNegative, kappa: positive };
const sampleRules = {
  ...lengthRules,
  burnIn: lengthRules.nWarmup,
  seed: seedRule,
  onProgress: callback,
  verbose: flag,
};

/**
 * The No-U-Turn Sampler (Hoffman & Gelman 2014), synchronous and with one chain. Changing a property changes the
 * next run, and a run changes no property. The methods other than `sample` are its parts: they work in the
 * model's own parameters, with unit mass.
 */
export class NUTS {
  /** Where the search for a step size starts. */
  stepSize: number;
  maxTreeDepth: number;
  targetAcceptance: number;
  mass: MassOption;
  seed: number | undefined;
  /** Dual averaging shrinks the log step towards `mu`, ln(10 × stepSize), and re-centres when the metric changes. */
  mu: number;
  /** The strength of that shrinkage. */
  gamma = 0.05;
  /** How much the first iterations are damped. */
  t0 = 10;
  /** How fast the average forgets early steps. */
  kappa = 0.75;

  readonly #initial: { mu: number; targetWasGiven: boolean; treeSeed: number };
  #trees = 0;

  constructor(options?: NUTSOptions);
  constructor(stepSize?: number, maxTreeDepth?: number, targetAcceptance?: number);
  constructor(first?: number | NUTSOptions, maxTreeDepth?: number, targetAcceptance?: number) {
    const given = isRecord(first) ? first : { stepSize: first as number | undefined, maxTreeDepth, targetAcceptance };
    const options = checked<NUTSOptions>('NUTS', given, { ...tuningRules, seed: seedRule });
    this.stepSize = options.stepSize ?? DEFAULTS.stepSize;
    this.maxTreeDepth = options.maxTreeDepth ?? DEFAULTS.maxTreeDepth;
    this.targetAcceptance = options.targetAcceptance ?? DEFAULT_TARGET;
    this.mass = options.mass ?? DEFAULTS.mass;
    this.seed = options.seed;
    this.mu = Math.log(10 * this.stepSize);
    this.#initial = { mu: this.mu, targetWasGiven: options.targetAcceptance !== undefined, treeSeed: randomSeed() };
  }

  getParams(): { stepSize: number; maxTreeDepth: number; targetAcceptance: number } {
    return { stepSize: this.stepSize, maxTreeDepth: this.maxTreeDepth, targetAcceptance: this.targetAcceptance };
  }

  /** One leapfrog step. A negative `stepSize` goes back in time. */
  leapfrog(
    position: ValuesInput,
    momentum: ValuesInput,
    stepSize: number,
    model: AnyModel,
  ): Pick<PhasePoint, 'position' | 'momentum'> {
    const next = this.leapfrogStep(position, momentum, undefined, stepSize, model);
    return { position: next.position, momentum: next.momentum };
  }

  /** One leapfrog step from a known gradient, which costs one evaluation of the model. */
  leapfrogStep(
    position: ValuesInput,
    momentum: ValuesInput,
    startGrad: ValuesInput | undefined,
    stepSize: number,
    model: AnyModel,
  ): Omit<PhasePoint, 'energy'> {
    check('stepSize', stepSize, finite);
    const { result, read } = fromPoint<Float64Array>('leapfrog', model, [position, momentum, startGrad], { stepSize });
    const { energy: _, ...next } = read(result);
    return next;
  }

  /** The total energy, −logProb + |momentum|² / 2. */
  hamiltonian(position: ValuesInput, momentum: ValuesInput, model: AnyModel): number {
    const { result, read } = fromPoint<Float64Array>('leapfrog', model, [position, momentum], {});
    return read(result).energy;
  }

  /** Whether (θ⁺ − θ⁻)·p⁻ < 0 or (θ⁺ − θ⁻)·p⁺ < 0. */
  isUTurn(
    positionMinus: ValuesInput,
    positionPlus: ValuesInput,
    momentumMinus: ValuesInput,
    momentumPlus: ValuesInput,
  ): boolean {
    return isUTurn([positionMinus, positionPlus, momentumMinus, momentumPlus]);
  }

  /**
   * Takes up to 2^depth steps forwards (`direction` 1) or backwards (−1), as in the paper's Algorithm 6.
   * A state is in the slice if `logSlice` ≤ −H, and `H0` is the energy at which the trajectory began.
   */
  buildTree(
    position: ValuesInput,
    momentum: ValuesInput,
    logSlice: number,
    direction: number,
    depth: number,
    stepSize: number,
    model: AnyModel,
    H0: number,
    startGrad?: ValuesInput,
  ): Tree {
    check('logSlice', logSlice, notNaN);
    check('direction', direction, oneOf(1, -1));
    check('depth', depth, whole(0, 30));
    check('stepSize', stepSize, positive);
    check('H0', H0, finite);
    const args = {
      logSlice,
      depth,
      stepSize: direction * stepSize,
      H0,
      seed: this.seed ?? this.#initial.treeSeed,
      stream: this.#trees++,
    };
    const { result, read } = fromPoint<[Float64Array, Float64Array, Float64Array, number, boolean, number, number]>(
      'buildTree',
      model,
      [position, momentum, startGrad],
      args,
    );
    const [first, last, proposal, nValid, stop, alpha, nAlpha] = result;
    const [minus, plus] = [read(first), read(last)];
    return {
      positionMinus: minus.position,
      positionPlus: plus.position,
      momentumMinus: minus.momentum,
      momentumPlus: plus.momentum,
      gradMinus: minus.grad,
      gradPlus: plus.grad,
      positionPrime: read(proposal).position,
      nValid,
      stop,
      alpha,
      nAlpha,
    };
  }

  /** Runs one chain. Initial values that are missing are drawn. */
  sample(model: AnyModel, initialValues?: ValuesInput | Fit, options?: NUTSSampleOptions): Run;
  sample(model: AnyModel, initialValues?: ValuesInput | Fit, nSamples?: number, nWarmup?: number, thin?: number): Run;
  sample(
    model: AnyModel,
    initialValues: ValuesInput | Fit = {},
    third?: number | NUTSSampleOptions,
    nWarmup?: number,
    thin?: number,
  ): Run {
    const given = isRecord(third) ? third : { nSamples: third as number | undefined, nWarmup, thin };
    const { burnIn, onProgress, verbose, ...options } = checked<NUTSSampleOptions>('NUTS.sample', given, sampleRules);
    if (burnIn !== undefined && burnIn !== (options.nWarmup ?? burnIn)) {
      refuse(`NUTS.sample: burnIn (${burnIn}) is another name for nWarmup (${options.nWarmup}); give just one`);
    }
    check('NUTS.sample: the initial values', initialValues, record);
    const settings = {
      ...this.#tuning(),
      nWarmup: burnIn ?? DEFAULTS.nWarmup,
      seed: this.seed ?? randomSeed(),
      ...options,
    };
    const target = targetOf('NUTS.sample', model, valuesOf(initialValues));
    const builder = new RunBuilder(target, 1, settings);
    let tenths = 0;
    const result = runBlocking<ChainReport, ChainResult>(
      chainJob('chain', target, initialValues, 0, settings),
      (report) => {
        builder.add(0, report);
        onProgress?.({ fraction: report.progress });
        if (!verbose || Math.floor(10 * report.progress) <= tenths) return;
        tenths = Math.floor(10 * report.progress);
        console.log(`NUTS: ${10 * tenths}%`);
      },
    );
    return drain(builder.finish([result]));
  }

  /** What the user has not set is left to the warm-up: it centres `mu` on the step that it finds, and may raise the target. */
  #tuning(): Tuning {
    const { stepSize, maxTreeDepth, targetAcceptance, mass, mu, gamma, t0, kappa } = this;
    const tuning = checked(
      'NUTS',
      { stepSize, maxTreeDepth, targetAcceptance, mass, mu, gamma, t0, kappa },
      propertyRules,
    );
    const targetIsSet = this.#initial.targetWasGiven || targetAcceptance !== DEFAULT_TARGET;
    return {
      ...tuning,
      ...(mu === this.#initial.mu && { mu: undefined }),
      ...(!targetIsSet && { targetAcceptance: undefined }),
    };
  }
}
