/** What a worker sends back. The value of a refusal or a fault is its message. */
export interface Reply {
  kind: 'report' | 'result' | 'refusal' | 'fault';
  value: unknown;
}

/** Node's module, reached in a way that browser bundlers do not follow. */
export const workerThreads = (): typeof import('node:worker_threads') | undefined =>
  globalThis.process?.getBuiltinModule?.('worker_threads');
