// What every asynchronous function shares: where its jobs run, its progress, and its cancellation.
import { mean } from '../core/numbers.js';
import { callback, type Rules, rule, seedRule, whole } from '../core/options.js';
import { type Job, type Report, runSliced } from '../core/task.js';
import { cores, runInPool } from './pool.js';

export interface Progress {
  /** From 0 to 1. */
  fraction: number;
}

export interface AsyncOptions<Details = object> {
  /** A whole number. By default it is drawn at random; the result says which was used. */
  seed?: number;
  signal?: AbortSignal;
  onProgress?: (progress: Progress & Details) => void;
  /**
   * The most workers to use. With 0, work runs in the calling thread in short slices, with the same results.
   * The default is one for each core, or 0 for work that takes less time than starting a worker.
   */
  workers?: number;
}

export const asyncRules: Rules<AsyncOptions> = {
  seed: seedRule,
  signal: rule('an AbortSignal', (value) => typeof (value as AbortSignal | null)?.throwIfAborted === 'function'),
  onProgress: callback,
  workers: whole(0, 256),
};

export interface Driver<Streamed> {
  signal?: AbortSignal;
  workers?: number;
  /** The milliseconds that the jobs are expected to take together, if that is known. */
  estimate?: () => number;
  /** `fraction` is the progress of all the jobs together. */
  onReport?: (report: Streamed, fraction: number, job: number) => void;
}

const WORKER_START_MILLISECONDS = 40;

/** Runs jobs side by side. If one fails, the others are cancelled. */
export async function runJobs<Result, Streamed extends Report = Report>(
  jobs: readonly Job[],
  { signal, workers, estimate, onReport }: Driver<Streamed>,
): Promise<Result[]> {
  signal?.throwIfAborted();
  const mustStay = jobs.some(({ model }) => model && 'density' in model);
  const lanes = mustStay ? 0 : (workers ?? (estimate && estimate() < WORKER_START_MILLISECONDS ? 0 : cores()));
  const stop = new AbortController();
  const forward = () => stop.abort(signal?.reason);
  const progress = jobs.map(() => 0);
  const results: Result[] = [];
  let next = 0;

  const lane = async () => {
    while (next < jobs.length) {
      const index = next++;
      const report = (streamed: Streamed) => {
        progress[index] = streamed.progress;
        onReport?.(streamed, mean(progress), index);
        stop.signal.throwIfAborted();
      };
      results[index] = await (lanes > 0
        ? runInPool<Streamed, Result>(jobs[index], report, stop.signal, Math.max(lanes, cores()))
        : runSliced<Streamed, Result>(jobs[index], report, stop.signal));
    }
  };

  signal?.addEventListener('abort', forward);
  try {
    await Promise.all(Array.from({ length: Math.max(lanes, 1) }, lane));
    return results;
  } catch (error) {
    stop.abort(error);
    throw error;
  } finally {
    signal?.removeEventListener('abort', forward);
  }
}

export async function runJob<Result, Streamed extends Report = Report>(
  job: Job,
  driver: Driver<Streamed>,
): Promise<Result> {
  return (await runJobs<Result, Streamed>([job], driver))[0];
}
