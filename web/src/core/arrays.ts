// Users' arrays as the flat copies that the core takes, and the core's arrays as values by name.
import { refuse, show } from './errors.js';
import { check, record } from './options.js';

/** A number, or a plain, nested or typed array of numbers. Matrices are row-major. */
export type Numbers = number | boolean | ArrayLike<number> | readonly Numbers[];
/** Values by site name; an array site is flat. */
export type Values = Record<string, number | number[]>;
export type ValuesInput = Readonly<Record<string, Numbers>>;

/** A named array in a model. */
export interface Site {
  name: string;
  shape: number[];
  /** False if it is derived from other sites. */
  free: boolean;
  /** Of an angle. */
  period?: number;
}

export interface FlatArray {
  shape: number[];
  values: Float64Array;
}

export const MOST_ENTRIES = 2 ** 26;

export const sizeOf = (shape: readonly number[]): number => shape.reduce((size, extent) => size * extent, 1);
export const widthOf = (sites: readonly Site[]): number => sites.reduce((width, site) => width + sizeOf(site.shape), 0);

export function isArray(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value);
}

/** "[1,2]" for a flat index, or nothing for a scalar. */
export function subscript(shape: readonly number[], index: number): string {
  if (shape.length === 0) return '';
  return `[${shape.map((extent, axis) => Math.floor(index / sizeOf(shape.slice(axis + 1))) % extent).join(',')}]`;
}

/** "mu", "theta[0]", "theta[1]" and so on. */
export function entryNames(sites: readonly Site[]): string[] {
  return sites.flatMap(({ name, shape }) =>
    Array.from({ length: sizeOf(shape) }, (_, i) => name + subscript(shape, i)),
  );
}

/** A flat copy. Ragged arrays are refused, and so are entries that are missing or, by default, NaN. */
export function flatten(name: string, given: unknown, { allowNaN = false } = {}): FlatArray {
  const shape: number[] = [];
  for (let inner = given; isArray(inner); inner = inner[0]) {
    if (shape.push(inner.length) > 8) refuse(`${name} has more than 8 axes`);
  }
  if (sizeOf(shape) > MOST_ENTRIES) refuse(`${name} has ${sizeOf(shape)} entries, past the limit of ${MOST_ENTRIES}`);
  const values = new Float64Array(sizeOf(shape));
  let at = 0;
  const take = (entry: unknown): void => {
    const kind = typeof entry;
    if ((kind !== 'number' && kind !== 'boolean' && kind !== 'bigint') || (!allowNaN && Number.isNaN(entry))) {
      refuse(`${name}${subscript(shape, at)} is ${show(entry)}; it must be a number`);
    }
    values[at++] = Number(entry);
  };
  const walk = (part: unknown, axis: number): void => {
    if (!isArray(part) || part.length !== shape[axis]) {
      const index = subscript(shape.slice(0, axis), at / sizeOf(shape.slice(axis)));
      refuse(`${name}${index} is ${show(part)}, but the rows before it have length ${shape[axis]}`);
    }
    if (axis + 1 < shape.length) for (let i = 0; i < part.length; i++) walk(part[i], axis + 1);
    else for (let i = 0; i < part.length; i++) take(part[i]);
  };
  if (shape.length === 0) take(given);
  else walk(given, 0);
  return { shape, values };
}

export function mapValues<From, To>(
  object: Readonly<Record<string, From>>,
  convert: (value: From, name: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, convert(value, name)]));
}

/** Columns by name, one part after another. */
export function joinColumns<Columns extends Record<keyof Columns, unknown[]>>(parts: readonly Columns[]): Columns {
  const column = (_: unknown, name: string) =>
    ([] as unknown[]).concat(...parts.map((part) => part[name as keyof Columns]));
  return mapValues(parts[0], column) as Columns;
}

export function flatValues(role: string, values: ValuesInput): Record<string, Float64Array> {
  check(role, values, record);
  return mapValues(values, (value, name) => flatten(`${role}: ${name}`, value).values);
}

/** A plain copy of part of a typed array. `Array.from` is ten times slower. */
export function plainArray(source: ArrayLike<number>, start = 0, length = source.length - start): number[] {
  const result: number[] = [];
  for (let i = 0; i < length; i++) result.push(source[start + i]);
  return result;
}

export function rowsOf(source: ArrayLike<number>, width: number): number[][] {
  return Array.from({ length: source.length / width }, (_, row) => plainArray(source, row * width, width));
}

/** Values by name, from the sites' entries end to end. */
export function unpack(sites: readonly Site[], source: ArrayLike<number>, start = 0): Values {
  const values: Values = {};
  for (const { name, shape } of sites) {
    const size = sizeOf(shape);
    values[name] = shape.length === 0 ? source[start] : plainArray(source, start, size);
    start += size;
  }
  return values;
}

/** The reverse of `unpack`. Every site must have a value of its size. */
export function pack(
  role: string,
  sites: readonly Site[],
  values: ValuesInput,
  into: Float64Array = new Float64Array(widthOf(sites)),
  start = 0,
): Float64Array {
  if (typeof values !== 'object' || values === null) check(role, values, record);
  for (const { name, shape } of sites) {
    const value = values[name];
    const size = sizeOf(shape);
    if (typeof value === 'number' && size === 1) into[start] = value;
    else if (isArray(value) && value.length === size && typeof value[0] === 'number') {
      for (let i = 0; i < size; i++) into[start + i] = value[i] as number;
    } else {
      if (value === undefined) refuse(`${role} has no value for '${name}'`);
      const entries = flatten(`${role}: ${name}`, value, { allowNaN: true }).values;
      if (entries.length !== size) refuse(`${role} has ${entries.length} entries for '${name}', which needs ${size}`);
      into.set(entries, start);
    }
    start += size;
  }
  return into;
}
