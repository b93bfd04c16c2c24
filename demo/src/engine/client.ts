// Runs a task in a worker. Cancelling ends the worker, which stops even an endless loop.
import type { Common, Reply } from './messages.js';
import type { Tasks } from './worker.js';
import workerUrl from './worker.ts?worker&url';

export type TaskName = keyof Tasks;
export type InputOf<Name extends TaskName> = Parameters<Tasks[Name]>[0];
export type Handlers<Name extends TaskName> = Omit<NonNullable<Parameters<Tasks[Name]>[1]>, keyof Common>;
type ResultOf<Name extends TaskName> = Awaited<ReturnType<Tasks[Name]>>;

/** The script is kept in memory, so that a worker can start again with no network. */
async function fetchScript(): Promise<string> {
  if (import.meta.env.DEV) return workerUrl;
  const response = await fetch(workerUrl);
  if (!response.ok) throw new Error('Part of this page did not load. Reload it.');
  return URL.createObjectURL(new Blob([await response.arrayBuffer()], { type: 'text/javascript' }));
}

export const workerScript = fetchScript();
let idle: Worker | undefined;

export async function perform<Name extends TaskName>(
  name: Name,
  input: InputOf<Name>,
  handlers?: Handlers<Name>,
  { signal, ...common }: Partial<Common> & { signal?: AbortSignal } = {},
): Promise<ResultOf<Name>> {
  const url = await workerScript;
  signal?.throwIfAborted();
  const worker = idle ?? new Worker(url, { type: import.meta.env.DEV ? 'module' : 'classic' });
  idle = undefined;
  const listeners: Record<string, unknown> = { ...common, ...handlers };
  const finished = new AbortController();
  try {
    const result = await new Promise((resolve, reject) => {
      const until = { signal: finished.signal };
      const receive = ({ data }: MessageEvent<Reply>) => {
        if ('result' in data) return resolve(data.result);
        if ('error' in data) return reject(new Error(data.error));
        try {
          (listeners[data.event] as (...args: unknown[]) => void)(...data.args);
        } catch (error) {
          reject(error);
        }
      };
      const crash = (event: ErrorEvent) => {
        event.preventDefault();
        reject(new Error(`The computation stopped unexpectedly: ${event.message ?? 'its worker could not start'}`));
      };
      worker.addEventListener('message', receive, until);
      worker.addEventListener('error', crash, until);
      signal?.addEventListener('abort', () => reject(signal.reason), until);
      worker.postMessage({ name, input });
    });
    (idle as Worker | undefined)?.terminate();
    idle = worker;
    return result as ResultOf<Name>;
  } catch (error) {
    worker.terminate();
    throw error;
  } finally {
    finished.abort();
  }
}
