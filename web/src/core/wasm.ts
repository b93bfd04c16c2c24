// The one module that owns the WebAssembly instance, its memory and its handles.
import instantiate, { type Instance } from 'embedded:glue';
import { InputError } from './errors.js';
import unpackBinary from './packed.js';

/** A model as the core compiles it. Equal keys mean equal descriptions. */
export interface Compilable {
  key: number;
  description: object;
}

/** Reads a position from memory, writes the gradient unless its index is 0, and returns the log density. */
export type Density = (memory: () => Float64Array, position: number, gradient: number) => number;

// Finalisers do not run during a synchronous loop, so compiled models are bounded by count.
const MOST_MODELS = 8;

let bytes: Uint8Array | undefined;
let current: Core | undefined;

export class Core {
  readonly #instance: Instance = instantiate({ wasmBinary: binary(), locateFile: () => '' });
  /** Handles by key, the least recently used first. */
  readonly #models = new Map<number, number>();
  #modelError: unknown;

  call<Result>(command: string, args?: unknown): Result {
    let outcome: ReturnType<Instance['call']>;
    try {
      outcome = this.#instance.call(command, args);
    } catch (cause) {
      // A trap leaves the memory in an unknown state, so later calls get a new instance.
      if (current === this) current = undefined;
      throw new Error(`cobnut's WebAssembly core failed in ${command}: ${cause}`, { cause });
    }
    if (outcome.modelFailed) throw this.#modelError;
    if (outcome.refusal !== undefined) throw new InputError(outcome.refusal);
    if (outcome.fault !== undefined) throw new Error(outcome.fault);
    return outcome.value as Result;
  }

  /** The model's handle, which is valid until another model is compiled. A task keeps its own hold. */
  model({ key, description }: Compilable): number {
    const handle = this.#models.get(key) ?? this.call<number>('compile', description);
    this.#models.delete(key);
    this.#models.set(key, handle);
    for (const [oldKey, oldHandle] of this.#models) {
      if (this.#models.size <= MOST_MODELS) break;
      this.#models.delete(oldKey);
      this.call('release', oldHandle);
    }
    return handle;
  }

  /** Adds a statement to a compiled model, which is then known by a new key. */
  extend(model: Compilable, statement: object, key: number): void {
    const handle = this.model(model);
    this.call('addStatement', { model: handle, statement });
    this.#models.delete(model.key);
    this.#models.set(key, handle);
  }

  /** A density that the core can call. What it throws is held here, and thrown again outside WebAssembly. */
  guarded(density: Density): (position: number, gradient: number, failed: number) => number {
    const memory = () => this.#instance.HEAPF64;
    return (position, gradient, failed) => {
      try {
        return density(memory, position, gradient);
      } catch (error) {
        this.#modelError = error;
        memory()[failed] = 1;
        return 0;
      }
    };
  }
}

export function binary(): Uint8Array {
  bytes ??= unpackBinary();
  return bytes;
}

export function useBinary(given: Uint8Array): void {
  bytes = given;
}

export function core(): Core {
  current ??= new Core();
  return current;
}

export const call = <Result>(command: string, args?: unknown): Result => core().call(command, args);

/** The state of this thread's WebAssembly core. */
export function coreInfo(): { vectorisation: string; allocatedBytes: number } {
  return { vectorisation: call('vectorisation'), allocatedBytes: call('allocatedBytes') };
}
