// The workers that all calls share. They start when they are needed, and end after a while unused.
import { callback, check } from '../core/options.js';
import { type Job, runSliced } from '../core/task.js';
import { binary } from '../core/wasm.js';
import { embeddedWorker, Thread, type WorkerLike } from './thread.js';

const IDLE_MILLISECONDS = 30_000;

let createWorker = embeddedWorker;
let workersStart = true;
let busy = 0;
const idle = new Map<Thread, ReturnType<typeof setTimeout>>();
const waiting = new Set<() => void>();

/**
 * Starts workers with `create` from now on. A page whose Content Security Policy forbids `blob:` workers
 * can pass one that loads `cobnut/worker` from its own origin.
 */
export function useWorkers(create: () => WorkerLike = embeddedWorker): void {
  check('useWorkers: its argument', create, callback);
  createWorker = create;
  workersStart = true;
  for (const thread of idle.keys()) wake(thread).end();
}

export function cores(): number {
  return (
    globalThis.process?.getBuiltinModule?.('os').availableParallelism() ??
    globalThis.navigator?.hardwareConcurrency ??
    2
  );
}

function wake(thread: Thread): Thread {
  clearTimeout(idle.get(thread));
  idle.delete(thread);
  return thread;
}

function rest(thread: Thread): void {
  const timer = setTimeout(() => wake(thread).end(), IDLE_MILLISECONDS);
  timer.unref?.();
  idle.set(thread, timer);
}

/** A worker that is ready, or nothing where none can start. */
async function acquire(signal: AbortSignal): Promise<Thread | undefined> {
  for (const thread of idle.keys()) if (wake(thread).alive) return thread;
  if (!workersStart) return undefined;
  try {
    const thread = new Thread(createWorker());
    await thread.request(binary(), () => {}, signal);
    return thread;
  } catch {
    signal.throwIfAborted();
    workersStart = false;
    return undefined;
  }
}

function vacancy(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      waiting.delete(end);
      signal.removeEventListener('abort', end);
      resolve();
    };
    waiting.add(end);
    signal.addEventListener('abort', end);
  });
}

/** Runs a job in a worker, once fewer than `most` are busy. */
export async function runInPool<Streamed, Result>(
  job: Job,
  onReport: (report: Streamed) => void,
  signal: AbortSignal,
  most: number,
): Promise<Result> {
  while (busy >= most && !signal.aborted) await vacancy(signal);
  signal.throwIfAborted();
  let thread: Thread | undefined;
  busy++;
  try {
    thread = await acquire(signal);
    signal.throwIfAborted();
    return await (thread
      ? thread.request<Result>(job, onReport, signal)
      : runSliced<Streamed, Result>(job, onReport, signal));
  } finally {
    if (thread?.alive) rest(thread);
    busy--;
    for (const resume of [...waiting]) resume();
  }
}
