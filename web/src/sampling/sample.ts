import type { ValuesInput } from '../core/arrays.js';
import { refuse } from '../core/errors.js';
import { callback, checked, either, listOf, randomSeed, record, text, whole } from '../core/options.js';
import { drainSliced } from '../core/task.js';
import { type Fitted, valuesOf } from '../fitting/fit.js';
import { type AnyModel, milliseconds, type Precision, precisionRule, targetOf } from '../model/target.js';
import { type AsyncOptions, asyncRules, runJobs } from '../workers/jobs.js';
import { type Batch, type ChainReport, type ChainResult, type Run, RunBuilder } from './run.js';
import { chainJob, DEFAULTS, type Lengths, lengthRules, type Tuning, tuningRules } from './settings.js';

export interface SampleOptions extends Tuning, Lengths, AsyncOptions {
  /** Values or a fit, or one of those for each chain. What is missing is drawn, and chains spread out from a fit. */
  init?: ValuesInput | Fitted | readonly (ValuesInput | Fitted)[];
  /** 4 by default. */
  chains?: number;
  /** The sites to store. The others get only a running mean and sd, in `moments`. */
  keep?: readonly string[];
  /** Receives each chain's draws as they are made. */
  onDraws?: (batch: Batch) => void;
  dtype?: Precision;
}

const rules = {
  init: either(record, listOf(record)),
  chains: whole(1, 1024),
  ...lengthRules,
  ...tuningRules,
  keep: listOf(text),
  onDraws: callback,
  dtype: precisionRule,
  ...asyncRules,
};

/** Samples the posterior with NUTS, running the chains side by side. */
export async function sample(model: AnyModel, options: SampleOptions = {}): Promise<Run> {
  const {
    init = {},
    chains: asked,
    onDraws,
    dtype,
    signal,
    workers,
    onProgress,
    ...given
  } = checked('sample', options, rules);
  const starts: (ValuesInput | Fitted)[] = Array.isArray(init) ? init : Array(asked ?? 4).fill(init);
  if (starts.length === 0 || starts.length !== (asked ?? starts.length)) {
    refuse(`sample: init has ${starts.length} entries, but needs one for each of ${asked ?? 'the'} chains`);
  }
  const settings = { ...DEFAULTS, seed: randomSeed(), ...structuredClone(given) };
  const target = targetOf('sample', model, valuesOf(starts[0]), dtype);
  const builder = new RunBuilder(target, starts.length, settings);
  const TYPICAL_STEPS = 7;
  const transitions = starts.length * (settings.nWarmup + settings.nSamples * (given.thin ?? 1));

  const results = await runJobs<ChainResult, ChainReport>(
    starts.map((start, chain) => chainJob('chain', target, start, chain, settings)),
    {
      signal,
      workers,
      estimate: () => milliseconds(target, TYPICAL_STEPS * transitions),
      onReport(report, fraction, chain) {
        const batch = builder.add(chain, report);
        if (batch) onDraws?.(structuredClone(batch));
        onProgress?.({ fraction });
      },
    },
  );
  return drainSliced(builder.finish(results), signal);
}
