// Modules that web/scripts/package.mjs supplies when it bundles the package.

declare module 'embedded:glue' {
  export interface Instance {
    call(command: string, args: unknown): { value?: unknown; modelFailed?: true; refusal?: string; fault?: string };
    HEAPF64: Float64Array;
  }
  export default function instantiate(settings: { wasmBinary: Uint8Array; locateFile(): string }): Instance;
}

/** The WebAssembly binary, gzipped and in base 64. It is empty in a worker, which is sent the bytes. */
declare module 'embedded:binary' {
  const text: string;
  export default text;
}

declare module 'embedded:worker' {
  const source: string;
  export default source;
}
