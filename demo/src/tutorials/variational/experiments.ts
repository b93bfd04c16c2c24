// The page shows these functions as they are.
import { type Model, sample, type Trace, type VariationalOptions, variational } from 'cobnut';

/** Trains one guide, and keeps 500 of its draws from each of some sixty moments along the way. */
export async function train(model: Model, options: VariationalOptions) {
  const frames: { step: number; draws: Trace }[] = [];
  const result = await variational(model, {
    start: { x: 0, y: 0 },
    nSamples: 4000,
    liveDraws: 500,
    onProgress: ({ step, draws }) => draws && frames.push({ step, draws }),
    ...options,
  });
  return { result, frames };
}

export function reference(model: Model, signal: AbortSignal) {
  return sample(model, { chains: 4, nSamples: 1000, targetAcceptance: 0.95, seed: 1, signal });
}

/** The same guide twice: its own draws, and draws chosen from them by their importance weights. */
export function reweigh(model: Model, options: VariationalOptions) {
  const settings = { start: { x: 0, y: 0 }, nSamples: 2000, ...options };
  return Promise.all([false, true].map((resample) => variational(model, { ...settings, resample })));
}
