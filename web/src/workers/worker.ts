// A worker's whole program. It is sent the binary, and then one job at a time. It never listens for
// a cancellation: the pool ends the worker instead.
import { InputError } from '../core/errors.js';
import { type Job, runBlocking } from '../core/task.js';
import { core, useBinary } from '../core/wasm.js';
import { type Reply, workerThreads } from './messages.js';

interface Port {
  postMessage(reply: Reply): void;
  addEventListener(type: 'message', listener: (event: { data: Uint8Array | Job }) => void): void;
}

const port = (workerThreads()?.parentPort ?? globalThis) as unknown as Port;

port.addEventListener('message', ({ data }) => {
  try {
    if (ArrayBuffer.isView(data)) {
      useBinary(data);
      core();
      port.postMessage({ kind: 'result', value: undefined });
    } else {
      port.postMessage({
        kind: 'result',
        value: runBlocking(data, (value) => port.postMessage({ kind: 'report', value })),
      });
    }
  } catch (error) {
    port.postMessage({ kind: error instanceof InputError ? 'refusal' : 'fault', value: (error as Error).message });
  }
});
