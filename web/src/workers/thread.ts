// One worker, behind the same interface in browsers and in Node.
import source from 'embedded:worker';
import { InputError } from '../core/errors.js';
import { type Reply, workerThreads } from './messages.js';

/** A Web Worker, or one of Node's. */
export interface WorkerLike {
  postMessage(message: unknown): void;
  terminate(): unknown;
}

type NodeWorker = import('node:worker_threads').Worker;

let sourceUrl: string | undefined;

export function embeddedWorker(): WorkerLike {
  const threads = workerThreads();
  if (threads) return new threads.Worker(source, { eval: true, execArgv: [] });
  sourceUrl ??= URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
  return new Worker(sourceUrl);
}

export class Thread {
  readonly #worker: WorkerLike;
  #listener: ((reply: Reply) => void) | undefined;
  alive = true;

  constructor(worker: WorkerLike) {
    this.#worker = worker;
    const died = (cause: unknown) => {
      this.end();
      this.#listener?.({ kind: 'fault', value: `a cobnut worker stopped unexpectedly (${cause})` });
    };
    if ('on' in worker) {
      (worker as NodeWorker)
        .on('message', (reply) => this.#listener?.(reply))
        .on('error', died)
        .on('exit', (code) => died(`exit code ${code}`));
    } else {
      (worker as Worker).onmessage = ({ data }) => this.#listener?.(data);
      (worker as Worker).onerror = (event) => {
        event.preventDefault();
        died(event.message ?? 'it could not be loaded');
      };
    }
  }

  /** Sends a message and waits for its result. Only a thread that is being waited for keeps Node alive. */
  async request<Result>(message: unknown, onReport: (report: never) => void, signal?: AbortSignal): Promise<Result> {
    const node = this.#worker as Partial<NodeWorker>;
    let abandon = (_reason?: unknown): void => {};
    const onAbort = () => abandon(signal?.reason);
    try {
      node.ref?.();
      return await new Promise<Result>((resolve, reject) => {
        abandon = (reason) => {
          this.#listener = undefined;
          this.end();
          reject(reason);
        };
        signal?.addEventListener('abort', onAbort);
        this.#listener = ({ kind, value }) => {
          if (kind === 'result') return resolve(value as Result);
          if (kind === 'refusal') return reject(new InputError(value as string));
          if (kind === 'fault') return abandon(new Error(value as string));
          try {
            onReport(value as never);
          } catch (error) {
            abandon(error);
          }
        };
        this.#worker.postMessage(message);
      });
    } finally {
      signal?.removeEventListener('abort', onAbort);
      this.#listener = undefined;
      node.unref?.();
    }
  }

  end(): void {
    if (this.alive) this.#worker.terminate();
    this.alive = false;
  }
}
