// Tables of positions and of velocities, as users give them and as the core takes them.
import { flatten, mapValues, type Numbers, plainArray } from '../../core/arrays.js';
import { InputError, refuse } from '../../core/errors.js';
import { anything, check, checked, oneOf, record, text } from '../../core/options.js';
import { call } from '../../core/wasm.js';

/** The secondary's offsets from the primary in mas, East and North. `corr` is the correlation of their errors. */
export interface CartesianPositions<Column = Numbers> {
  mjd: Column;
  dra: Column;
  ddec: Column;
  dDra: Column;
  dDdec: Column;
  corr?: Column;
}

/** Separations in mas, and position angles in degrees from North through East. */
export interface PolarPositions<Column = Numbers> {
  mjd: Column;
  sep: Column;
  pa: Column;
  dSep: Column;
  dPa: Column;
  corr?: Column;
}

/** A column that is the same throughout may be one number. */
export type Positions<Column = Numbers> = CartesianPositions<Column> | PolarPositions<Column>;

export type Star = 'primary' | 'secondary';

/** Radial velocities of one star in km/s, positive when receding. */
export interface VelocitySeries<Column = Numbers> {
  mjd: Column;
  rv: Column;
  dRv: Column;
  /** The primary by default. */
  star?: Star;
  instrument?: string;
}

export type Velocities = VelocitySeries | readonly VelocitySeries[];

/** @internal All the velocities of one star from one instrument, whose name is empty if there is none. */
export type Series = Required<VelocitySeries<number[]>>;

export const MOST_ROWS = 100_000;
const MOST_SERIES = 100;
export const JD_AT_MJD_ZERO = 2_400_000.5;

/** Columns as long as `mjd`, all finite, and positive if they are errors. */
function columnsOf(owner: string, table: object, names: readonly string[]): Record<string, number[]> {
  const given = table as Record<string, unknown>;
  const missing = names.filter((name) => given[name] === undefined);
  if (missing.length > 0) refuse(`${owner} need ${missing.join(', ')}`);
  const size = flatten(`${owner}: mjd`, given.mjd).values.length;
  if (size === 0 || size > MOST_ROWS) refuse(`${owner} have ${size} rows, but need from 1 to ${MOST_ROWS}`);
  const column = (name: string): number[] => {
    const { shape, values } = flatten(`${owner}: ${name}`, given[name]);
    if (shape.length > 1 || (shape.length === 1 && values.length !== size))
      refuse(`${owner}: ${name} has shape (${shape}), but mjd has ${size} entries`);
    const isError = /^d[A-Z]/.test(name);
    const bad = values.findIndex((x) => !Number.isFinite(x) || (isError && x <= 0));
    if (bad >= 0) refuse(`${owner}: ${name}[${bad}] is ${values[bad]}; it must be ${isError ? 'positive' : 'finite'}`);
    return shape.length === 0 ? Array(size).fill(values[0]) : plainArray(values);
  };
  const columns = Object.fromEntries(names.map((name) => [name, column(name)]));
  const julian = columns.mjd.find((time) => time > JD_AT_MJD_ZERO - 100_000);
  if (julian) refuse(`${owner}: mjd holds ${julian}, which is a Julian Date; subtract ${JD_AT_MJD_ZERO}`);
  return columns;
}

/** @internal Any form that the core reads, as offsets. */
export function offsetsOf(owner: string, table: object): Required<CartesianPositions<number[]>> {
  try {
    const offsets = call<Record<string, Float64Array>>('skyOffsets', table);
    return mapValues(offsets, (column) => plainArray(column)) as Required<CartesianPositions<number[]>>;
  } catch (error) {
    if (error instanceof InputError) refuse(`${owner}: ${error.message}`);
    throw error;
  }
}

/** @internal */
export function positionTable(owner: string, positions: Positions): Required<CartesianPositions<number[]>> {
  const where = `${owner}: the positions`;
  check(where, positions, record);
  const names = 'sep' in positions ? ['mjd', 'sep', 'pa', 'dSep', 'dPa'] : ['mjd', 'dra', 'ddec', 'dDra', 'dDdec'];
  const given = checked<object>(
    where,
    positions,
    Object.fromEntries([...names, 'corr'].map((name) => [name, anything])),
  );
  return offsetsOf(where, columnsOf(where, given, 'corr' in given ? [...names, 'corr'] : names));
}

/** Positions in either form as offsets. Errors in separation and angle are propagated linearly. */
export const skyOffsets = (positions: Positions): Required<CartesianPositions<number[]>> =>
  positionTable('skyOffsets', positions);

const seriesRules = {
  mjd: anything,
  rv: anything,
  dRv: anything,
  star: oneOf('primary', 'secondary'),
  instrument: text,
};

/** @internal In order of first appearance. */
export function seriesOf(owner: string, velocities: Velocities): Series[] {
  const groups = new Map<string, Series>();
  let rows = 0;
  [velocities].flat().forEach((entry, i) => {
    const where = `${owner}: the velocities${Array.isArray(velocities) ? `[${i}]` : ''}`;
    check(where, entry, record);
    const { star = 'primary', instrument = '' } = checked(where, entry, seriesRules);
    const key = `${star} ${instrument}`;
    const group = groups.get(key) ?? { mjd: [], rv: [], dRv: [], star, instrument };
    const columns = columnsOf(where, entry, ['mjd', 'rv', 'dRv']);
    for (const name of ['mjd', 'rv', 'dRv'] as const) for (const x of columns[name]) group[name].push(x);
    rows += columns.mjd.length;
    if (groups.set(key, group).size > MOST_SERIES || rows > MOST_ROWS)
      refuse(`${owner}: the velocities are past the limit of ${MOST_ROWS} rows in ${MOST_SERIES} series`);
  });
  if (groups.size === 0) refuse(`${owner}: there are no velocities`);
  return [...groups.values()];
}

/** @internal */
export function velocityTable(series: readonly Series[]): Record<string, Float64Array> {
  const joined = (column: (each: Series, i: number) => number[]) => new Float64Array(series.flatMap(column));
  return {
    mjd: joined(({ mjd }) => mjd),
    rv: joined(({ rv }) => rv),
    dRv: joined(({ dRv }) => dRv),
    star: joined(({ mjd, star }) => mjd.map(() => Number(star === 'secondary'))),
    series: joined(({ mjd }, i) => mjd.map(() => i)),
  };
}
