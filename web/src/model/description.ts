// A model as plain data: the form that the core reads, and the JSON form that users save.
import { type FlatArray, flatten, isArray, mapValues, type Numbers, plainArray } from '../core/arrays.js';
import { refuse, show } from '../core/errors.js';
import { isRecord } from '../core/options.js';

/** A number, a formula, or an array of either. */
export type Argument = Numbers | string | readonly Argument[];
export type Encoded = number | string | FlatArray | Float64Array | Encoded[];

export interface Statement {
  kind: string;
  name: string;
  [member: string]: unknown;
}

export interface Description {
  flatCoordinates: boolean;
  data: Record<string, Encoded>;
  statements: Statement[];
}

/** A model's description, which survives JSON and `structuredClone`. */
export interface ModelJSON {
  format: 'cobnut-model';
  version: number;
  flatCoordinates: boolean;
  data: Record<string, unknown>;
  statements: unknown[];
}

const VERSION = 1;

export function encodeNumbers(name: string, given: unknown): Encoded {
  const flat = flatten(name, given);
  if (flat.shape.length > 1) return flat;
  return flat.shape.length === 0 ? flat.values[0] : flat.values;
}

const holdsFormula = (given: unknown): boolean =>
  typeof given === 'string' || (Array.isArray(given) && given.some(holdsFormula));

export function encodeArgument(name: string, given: unknown): Encoded {
  if (typeof given === 'string') return given;
  if (holdsFormula(given)) return Array.from(given as unknown[], (entry, i) => encodeArgument(`${name}[${i}]`, entry));
  return encodeNumbers(name, given);
}

export const encodeOptional = (name: string, given: unknown): Encoded | undefined =>
  given === undefined ? undefined : encodeArgument(name, given);

/** JSON has no infinities, so one is saved as `{ $number: 'Infinity' }`. */
function saved(value: unknown): unknown {
  if (typeof value === 'number') return Number.isFinite(value) ? value : { $number: String(value) };
  if (value instanceof Float64Array && value.every(Number.isFinite)) return plainArray(value);
  if (isArray(value)) return Array.from(value, saved);
  if (!isRecord(value)) return value;
  return mapValues(Object.fromEntries(Object.entries(value).filter(([, member]) => member !== undefined)), saved);
}

function restored(value: unknown, depth: number): unknown {
  if (depth > 200) refuse("the model's description is nested more than 200 deep");
  if (isArray(value)) {
    const entries = Array.from(value, (entry) => (typeof entry === 'number' ? entry : restored(entry, depth + 1)));
    return entries.length > 0 && entries.every((entry) => typeof entry === 'number')
      ? new Float64Array(entries)
      : entries;
  }
  if (!isRecord(value)) return value;
  return typeof value.$number === 'string'
    ? Number(value.$number)
    : mapValues(value, (member) => restored(member, depth + 1));
}

export const isModelJSON = (value: unknown): value is ModelJSON => isRecord(value) && value.format === 'cobnut-model';

export function toJSON(description: Description): ModelJSON {
  return { format: 'cobnut-model', version: VERSION, ...(saved(description) as Omit<ModelJSON, 'format' | 'version'>) };
}

export function fromJSON(json: unknown): Description {
  if (!isModelJSON(json) || !isRecord(json.data) || !Array.isArray(json.statements)) {
    refuse(`expected what Model.toJSON returns, but got ${show(json)}`);
  }
  if (json.version !== VERSION) {
    refuse(`the model was saved in format version ${show(json.version)}, and this cobnut reads version ${VERSION}`);
  }
  const { flatCoordinates, data, statements } = json;
  return restored({ flatCoordinates, data, statements }, 0) as Description;
}
