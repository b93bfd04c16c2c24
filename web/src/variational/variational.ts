import { flatValues, plainArray, type ValuesInput, widthOf } from '../core/arrays.js';
import { refuse } from '../core/errors.js';
import { checked, flag, isRecord, oneOf, positive, randomSeed, rule, whole } from '../core/options.js';
import { type Fit, valuesOf } from '../fitting/fit.js';
import { type AnyModel, addDerived, milliseconds, type Precision, precisionRule, targetOf } from '../model/target.js';
import { appendDraws, type DrawsReport, emptyTrace, requireRoom, type Samples, type Trace } from '../results/draws.js';
import { type AsyncOptions, asyncRules, runJob } from '../workers/jobs.js';

const GUIDES = ['bnaf', 'iaf', 'mvn', 'laplace', 'diagonal', 'lowRank'] as const;
const MOST_STARTS = 64;
const MOST_LIVE_ENTRIES = 200_000;

export type Guide = (typeof GUIDES)[number];

export interface VariationalProgress {
  /** The start whose guide is learning. */
  mode: number;
  /** That guide's steps so far, and the loss of each. */
  step: number;
  losses: number[];
  /** With `liveDraws`: its latest draws. */
  draws?: Trace;
}

export interface VariationalOptions extends AsyncOptions<VariationalProgress> {
  /** A fit or values, or a list of them for one guide each. What is not given is fitted first. */
  start?: Fit | ValuesInput | readonly (Fit | ValuesInput)[];
  /** By default 'bnaf' up to 100 coordinates, 'mvn' up to 300, and 'lowRank' beyond. */
  guide?: Guide;
  /** By default as many as the loss needs to level off. With 0 the guide stays as it starts. */
  steps?: number;
  /** Draws for each step: 16, or 8 for a flow of up to 4 coordinates and for any guide above 300. */
  nParticles?: number;
  /** Adam's rate before it decays, in units of the starting widths; 0.02 by default. */
  learningRate?: number;
  /** 2000 by default. */
  nSamples?: number;
  /** The starting width, in the sampler's coordinates, for a model with regularisers or without curvature rows. */
  initScale?: number;
  /** Picks the samples from five times as many draws, by their Pareto-smoothed importance weights. */
  resample?: boolean;
  /** Puts this many draws of the learning guide in about 60 or more progress reports. They share their noise. */
  liveDraws?: number;
  dtype?: Precision;
}

export interface VariationalMode {
  /** Of this guide alone. */
  elbo: number;
  khat: number;
  /** Its share of the evidence. Guides that cover the same mode split that mode's share. */
  weight: number;
  converged: boolean;
  losses: number[];
  /** The Gaussian at which it started. */
  start: 'laplace' | 'diagonal';
}

export interface Variational extends Samples {
  /** Minus the ELBO at each step; of the heaviest guide, if there are several. */
  losses: number[];
  /** Whether the loss was level over the last tenth of the steps. That is necessary, but not sufficient. */
  converged: boolean;
  info: {
    guide: Guide;
    /** A lower bound on ln Z. */
    elbo: number;
    /** The Pareto shape of the weights p/q. Above 0.7 the guide misses mass; it is −Infinity if the guide is exact. */
    khat: number;
    /** ln Z by importance sampling, which is as reliable as `khat` says. */
    logEvidence: number;
    /** The effective share of the draws under those weights. */
    efficiency: number;
    steps: number;
    start: VariationalMode['start'];
    nGradients: number;
    /** Draws that were rejected because the density or its gradient was not finite. */
    nonFinite: number;
  };
  /** With a list of starts: one entry for each, in their order, and which of them each sample came from. */
  modes?: VariationalMode[];
  mode?: number[];
}

interface Scene {
  fraction: number;
  mode: number;
  /** Those since the last scene. */
  losses: Float64Array;
  draws: Float64Array;
}

interface Outcome extends Pick<Variational, 'converged' | 'warnings'> {
  info: Omit<Variational['info'], 'steps' | 'start'>;
  modes: (Omit<VariationalMode, 'losses'> & { losses: Float64Array })[];
}

const startRule = rule(
  `a fit, values, or a list of 1 to ${MOST_STARTS} of those`,
  (value) =>
    isRecord(value) ||
    (Array.isArray(value) && value.length > 0 && value.length <= MOST_STARTS && value.every(isRecord)),
);

/** Fits a distribution of a chosen form, the guide, to the posterior, and draws from it. */
export async function variational(model: AnyModel, options: VariationalOptions = {}): Promise<Variational> {
  const {
    start = {},
    nSamples = 2000,
    seed = randomSeed(),
    dtype,
    signal,
    workers,
    onProgress,
    ...settings
  } = checked('variational', options, {
    start: startRule,
    guide: oneOf(...GUIDES),
    steps: whole(0, 1e6),
    nParticles: whole(1, 1e4),
    learningRate: positive,
    nSamples: whole(1, 1e6),
    initScale: positive,
    resample: flag,
    liveDraws: whole(0, 1e4),
    dtype: precisionRule,
    ...asyncRules,
  });
  const given = ([start].flat() as (Fit | ValuesInput)[]).map(valuesOf);
  const starts = given.map((values) => flatValues('variational: start', values));
  const target = targetOf('variational', model, given[0], dtype);
  const sites = structuredClone([...target.sites]);
  requireRoom(nSamples, sites, 'lower nSamples');
  if ((settings.liveDraws ?? 0) * widthOf(sites) > MOST_LIVE_ENTRIES) {
    refuse(
      `variational: liveDraws of ${widthOf(sites)} numbers each are past the limit of ${MOST_LIVE_ENTRIES} in all`,
    );
  }

  const samples = emptyTrace(sites);
  const modeOfSample: number[] = [];
  let shown: VariationalProgress = { mode: 0, step: 0, losses: [] };
  const show = ({ fraction, mode, losses: added, draws: rows }: Scene) => {
    const losses = (mode === shown.mode ? shown.losses : []).concat(plainArray(added));
    const draws = rows.length > 0 ? appendDraws(emptyTrace(sites), sites, rows) : shown.draws;
    shown = { mode, step: losses.length, losses, draws };
    onProgress?.({ fraction, ...shown });
  };
  const gradients = (settings.steps ?? 1500) * (settings.nParticles ?? 16) * starts.length + nSamples;
  const outcome = await runJob<Outcome, DrawsReport & { scenes: Scene[]; modes: Float64Array }>(
    { command: 'variational', model: target.model, args: { ...settings, starts, nSamples, seed } },
    {
      signal,
      workers,
      estimate: () => milliseconds(target, gradients),
      onReport({ scenes, draws, modes }) {
        appendDraws(samples, sites, draws);
        for (const mode of modes) modeOfSample.push(mode);
        for (const scene of onProgress ? scenes : []) if (!signal?.aborted) show(scene);
      },
    },
  );

  addDerived(target, samples);
  const modes = outcome.modes.map((mode) => ({ ...mode, losses: plainArray(mode.losses) }));
  const heaviest = modes.reduce((best, mode) => (mode.weight > best.weight ? mode : best));
  return {
    samples,
    sites,
    losses: heaviest.losses,
    converged: outcome.converged,
    info: { ...outcome.info, steps: heaviest.losses.length, start: heaviest.start },
    ...(Array.isArray(start) && { modes, mode: modeOfSample }),
    seed,
    warnings: outcome.warnings,
  };
}
