// Work in the core that is driven in slices.
import { type Compilable, type Core, core, type Density } from './wasm.js';

/** A model that is a JavaScript function, and so cannot leave the calling thread. */
export interface FunctionModel {
  sites: object[];
  density: Density;
  hasGradient: boolean;
}

/** A command with its arguments. It is plain data, unless its model is a function. */
export interface Job {
  command: string;
  model?: Compilable | FunctionModel;
  args: object;
}

export interface Report {
  /** From 0 to 1. */
  progress: number;
}

export interface Slice<Streamed, Result> {
  done: boolean;
  report: Streamed;
  result: Result;
}

/** Runs a command to its end, or starts it if it is a task. */
export function callJob<Result>({ command, model, args }: Job, owner: Core = core()): Result {
  const target =
    model && ('density' in model ? { ...model, density: owner.guarded(model.density) } : owner.model(model));
  return owner.call(command, { ...args, model: target });
}

export class Task<Streamed, Result> {
  readonly #core = core();
  readonly #handle: number;

  constructor(job: Job) {
    this.#handle = callJob(job, this.#core);
  }

  advance(milliseconds: number): Slice<Streamed, Result> {
    return this.#core.call('advance', { task: this.#handle, milliseconds });
  }

  /** Safe to call again. */
  release(): void {
    this.#core.call('release', this.#handle);
  }
}

/** Runs a task to its end without returning to the event loop. */
export function runBlocking<Streamed, Result>(job: Job, onReport: (report: Streamed) => void): Result {
  const task = new Task<Streamed, Result>(job);
  try {
    // The first report comes early, so that a page has something to draw.
    for (let milliseconds = 4; ; milliseconds = Math.min(2 * milliseconds, 32)) {
      const { done, report, result } = task.advance(milliseconds);
      onReport(report);
      if (done) return result;
    }
  } finally {
    task.release();
  }
}

/** Lets timers, input and painting have their turn. A timeout would be clamped to 4 ms. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

/** Short enough that a frame is not missed. */
export const SLICE_MILLISECONDS = 8;

let queue: Promise<void> = Promise.resolve();

/** Gives each caller a turn of the event loop to itself, so that concurrent slices do not add up. */
export function ownTurn(): Promise<void> {
  queue = queue.then(nextTurn);
  return queue;
}

/** Runs a task in the calling thread, in short slices. */
export async function runSliced<Streamed, Result>(
  job: Job,
  onReport: (report: Streamed) => void,
  signal: AbortSignal,
): Promise<Result> {
  await ownTurn();
  signal.throwIfAborted();
  const task = new Task<Streamed, Result>(job);
  try {
    for (;;) {
      const { done, report, result } = task.advance(SLICE_MILLISECONDS);
      onReport(report);
      if (done) return result;
      await ownTurn();
      signal.throwIfAborted();
    }
  } finally {
    task.release();
  }
}

/** Runs a generator to its end, with a turn of the event loop after each slice of its work. */
export async function drainSliced<Result>(steps: Generator<unknown, Result>, signal?: AbortSignal): Promise<Result> {
  for (let began = performance.now(); ; ) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() - began < SLICE_MILLISECONDS) continue;
    await ownTurn();
    signal?.throwIfAborted();
    began = performance.now();
  }
}

export function drain<Result>(steps: Generator<unknown, Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}
