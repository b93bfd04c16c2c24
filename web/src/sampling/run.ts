// Collects what chains stream into one run.

import { joinColumns, mapValues, type Site, unpack, type Values } from '../core/arrays.js';
import { refuse, type Warning } from '../core/errors.js';
import { mean, sum } from '../core/numbers.js';
import { call } from '../core/wasm.js';
import type { Mass, MassForm } from '../fitting/mass.js';
import { addDerived, type Target } from '../model/target.js';
import { appendDraws, type DrawsReport, emptyTrace, requireRoom, type Trace } from '../results/draws.js';
import { DEFAULTS, type DrawStats, type Lengths, STATISTICS, type Tuning } from './settings.js';
import { runWarnings } from './warnings.js';

export type Stats = { [Name in keyof DrawStats]: DrawStats[Name][] };

/** What one chain's warm-up settled on. */
export interface Adaptation {
  stepSize: number;
  mass: Mass;
  targetAcceptance: number;
  thin: number;
  /** Whether the Gauss–Newton matrix suited the draws better than their own estimate. */
  fromCurvature: boolean;
  /** The coordinates whose tails were evened out. */
  skewed: string[];
  /** Each retreat to safer settings, made because late warm-up diverged, or found the posterior bent and tempered the metric. */
  backOffs: { iteration: number; divergences: number; targetAcceptance: number; form: MassForm; tempered: boolean }[];
}

export interface Run {
  /** Chain after chain. */
  trace: Trace;
  sites: Site[];
  /** For the sites that `keep` left out. */
  moments: Record<string, { mean: Values[string]; sd: Values[string] }>;
  acceptanceRate: number;
  /** Kept draws in each chain. */
  nSamples: number;
  /** The mean of the chains' adapted steps. */
  stepSize: number;
  chains: number;
  /** One entry for each kept draw. */
  stats: Stats;
  /** Each chain's energy Bayesian fraction of missing information. */
  ebfmi: number[];
  /** Warm-up included. */
  nGradients: number;
  /** After warm-up, with thinned draws included. */
  nDivergent: number;
  adaptation: Adaptation[];
  seed: number;
  warnings: Warning[];
}

export interface ChainReport extends DrawsReport {
  stats: Float64Array;
}

export interface ChainResult {
  adaptation: Adaptation;
  nGradients: number;
  nDivergent: number;
  nSaturated: number;
  moments: object;
}

export interface Batch {
  chain: number;
  /** The place of the batch's first draw in its chain. */
  first: number;
  trace: Trace;
  stats: Stats;
}

export interface RunSettings extends Tuning, Lengths {
  seed: number;
  keep?: readonly string[];
}

const STAT_SITES = STATISTICS.map((name): Site => ({ name, shape: [], free: false }));

export class RunBuilder {
  readonly #target: Target;
  readonly #settings: typeof DEFAULTS & RunSettings;
  readonly #kept: Site[];
  readonly #batches: Batch[][];

  constructor(target: Target, chains: number, settings: RunSettings) {
    this.#target = target;
    this.#settings = { ...DEFAULTS, ...settings };
    this.#kept = target.sites.filter(({ name }) => settings.keep?.includes(name) ?? true);
    this.#batches = Array.from({ length: chains }, () => []);
    const { nSamples, thin = 1 } = this.#settings;
    if (nSamples * thin > 1e9) refuse(`nSamples × thin is ${nSamples * thin}, past the limit of 1e9`);
    requireRoom(chains * nSamples, [...this.#kept, ...STAT_SITES], 'take fewer, or name the sites to store with keep');
  }

  add(chain: number, report: ChainReport): Batch | undefined {
    if (report.stats.length === 0) return undefined;
    const columns = appendDraws({}, STAT_SITES, report.stats);
    const last = this.#batches[chain].at(-1);
    const batch = {
      chain,
      first: last ? last.first + last.stats.nSteps.length : 0,
      trace: appendDraws(emptyTrace(this.#kept), this.#kept, report.draws),
      stats: { ...columns, diverging: columns.diverging.map(Boolean) } as Stats,
    };
    this.#batches[chain].push(batch);
    return batch;
  }

  *finish(results: ChainResult[]): Generator<void, Run> {
    const { nSamples, seed, maxTreeDepth } = this.#settings;
    const batches = this.#batches.flat();
    const stats = joinColumns(batches.map((batch) => batch.stats));
    const total = (count: 'nGradients' | 'nDivergent' | 'nSaturated') => sum(results.map((result) => result[count]));
    const run: Run = {
      trace: joinColumns(batches.map((batch) => batch.trace)),
      sites: structuredClone(this.#kept),
      moments: this.#moments(results),
      acceptanceRate: mean(stats.acceptance),
      nSamples,
      stepSize: mean(results.map(({ adaptation }) => adaptation.stepSize)),
      chains: results.length,
      stats,
      ebfmi: results.map((_, chain) =>
        call('bfmi', new Float64Array(stats.energy.slice(chain * nSamples, (chain + 1) * nSamples))),
      ),
      nGradients: total('nGradients'),
      nDivergent: total('nDivergent'),
      adaptation: results.map((result) => result.adaptation),
      seed,
      warnings: [],
    };
    run.warnings = yield* runWarnings(run, {
      transitions: nSamples * sum(run.adaptation.map(({ thin }) => thin)),
      saturated: total('nSaturated'),
      maxTreeDepth,
    });
    addDerived(this.#target, run.trace);
    return run;
  }

  #moments(results: ChainResult[]): Run['moments'] {
    const others = this.#target.sites.filter((site) => !this.#kept.includes(site));
    if (others.length === 0) return {};
    const { mean: means, sd } = call<{ mean: Float64Array; sd: Float64Array }>(
      'mergeMoments',
      results.map((result) => result.moments),
    );
    const deviations = unpack(others, sd);
    return mapValues(unpack(others, means), (value, name) => ({ mean: value, sd: deviations[name] }));
  }
}
