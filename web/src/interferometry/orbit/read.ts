// Positions and velocities from text tables, orbitize!'s two layouts included.
import { listed, show } from '../../core/errors.js';
import { check, checked, oneOf, text as textRule, whole } from '../../core/options.js';
import { errorOf } from './columns.js';
import { offsetsOf, type Positions, type Star, seriesOf, type VelocitySeries } from './measurements.js';
import { type Row, Table, type TimeFormat } from './table.js';

export interface TableOptions {
  /** What the times are, if neither their heading nor their size says. */
  time?: TimeFormat;
  /** Which companion to read, if the column `object` numbers several. Object 0 is the primary. */
  object?: number;
}

/** In km/s. A table with larger velocities is surely in m/s. */
const FASTEST = 5000;

/** The table, and its rows that are about the primary or the chosen companion. */
function open(owner: string, text: string, options: TableOptions): { table: Table; rows: Row[]; time?: TimeFormat } {
  check(`${owner}: the text`, text, textRule);
  const { time, object } = checked(owner, options, { time: oneOf('mjd', 'jd', 'year'), object: whole(1) });
  const table = new Table(owner, text);
  const objectOf = (row: Row) => {
    const cell = table.text(row, 'object');
    return /^\d+([.,]0*)?$/.test(cell) ? String(Number.parseInt(cell, 10)) : cell;
  };
  const companions = [...new Set(table.rows.map(objectOf))].filter((name) => name !== '0');
  if (object === undefined ? companions.length > 1 : !companions.includes(String(object)))
    table.refuse(`the table has the objects ${listed(companions.map(show))}; choose one by its number with { object }`);
  const chosen = ['0', String(object ?? companions[0])];
  return { table, rows: table.rows.filter((row) => chosen.includes(objectOf(row))), time };
}

/** A row's values and errors for some fields, or nothing if it has none of the values. */
function measured(table: Table, row: Row, fields: string[], quantType?: string): Record<string, number> | undefined {
  const isTyped = table.text(row, 'quantType').toLowerCase() === quantType;
  const sources = isTyped ? ['quant1', 'quant2'].slice(0, fields.length) : fields;
  if (!sources.some((source) => table.text(row, source))) return undefined;
  const hasEllipse = fields.length === 2 && table.text(row, 'dMajor');
  const errors = hasEllipse
    ? ['dMajor', 'dMinor', 'ellipsePa'].map((name) => [name, name])
    : fields.map((field, i) => [errorOf(field), errorOf(sources[i])]);
  const pairs = [...fields.map((field, i) => [field, sources[i]]), ...errors];
  return Object.fromEntries(pairs.map(([field, source]) => [field, table.number(row, source)]));
}

function positionIn(table: Table, row: Row): Record<string, number> | undefined {
  // A row may give both forms, with errors for only one.
  const prefersPolar = table.text(row, 'dSep') && !table.text(row, 'dDra');
  const offsets = prefersPolar ? undefined : measured(table, row, ['dra', 'ddec'], 'radec');
  const position = offsets ?? measured(table, row, ['sep', 'pa'], 'seppa');
  if (position && /^0([.,]0*)?$/.test(table.text(row, 'object')))
    table.refuse("object 0 is the primary, but only a companion's positions relative to it can be used", row);
  const field = [offsets ? 'offsetCorr' : 'polarCorr', 'corr'].find((name) => table.text(row, name));
  if (!position || !field || 'dMajor' in position) return position;
  const corr = table.number(row, field);
  if (Math.abs(corr) >= 1) table.refuse(`the correlation is ${corr}, but must be strictly between -1 and 1`, row);
  return { ...position, corr };
}

/** Reads positions in the form that the table has, or as offsets if it mixes forms or has error ellipses. */
export function readPositions(text: string, options: TableOptions = {}): Positions<number[]> {
  const { table, rows, time } = open('readPositions', text, options);
  let found = rows.flatMap((row): Record<string, number>[] => {
    const position = positionIn(table, row);
    return position ? [{ mjd: table.mjd(row, time), ...position }] : [];
  });
  if (found.length === 0) table.refuse(`no row has dra and ddec, or sep and pa; the columns are ${table.headings}`);
  if (!['dSep', 'dDra'].some((error) => found.every((position) => error in position))) {
    found = found.map((position) =>
      Object.fromEntries(Object.entries(offsetsOf('readPositions', position)).map(([name, [x]]) => [name, x])),
    );
  }
  const names = new Set(found.flatMap(Object.keys));
  const columns = [...names].map((name) => [name, found.map((position) => position[name] ?? 0)]);
  return Object.fromEntries(columns);
}

function starIn(table: Table, row: Row, countsFromZero: boolean): Star {
  const label = table.text(row, 'star').toLowerCase();
  if (!table.has('star')) return /^[1-9]\d*([.,]0*)?$/.test(table.text(row, 'object')) ? 'secondary' : 'primary';
  if (['primary', 'a', 'aa', 'p', countsFromZero ? '0' : '1'].includes(label)) return 'primary';
  if (['secondary', 'b', 'ab', 's', countsFromZero ? '1' : '2'].includes(label)) return 'secondary';
  return table.refuse(`the star is ${show(label)}, but must be primary or secondary, A or B, or 1 or 2`, row);
}

/** Reads one series for each star and instrument, from columns `rv1` and `rv2` or from `rv` with `star` or `object`. */
export function readVelocities(text: string, options: TableOptions = {}): VelocitySeries<number[]>[] {
  const { table, rows, time } = open('readVelocities', text, options);
  const countsFromZero = rows.some((row) => table.text(row, 'star') === '0');
  const found = rows.flatMap((row) =>
    ['rv', 'rv1', 'rv2'].flatMap((field) => {
      const values = measured(table, row, [field], field);
      if (!values) return [];
      const star: Star =
        field === 'rv' ? starIn(table, row, countsFromZero) : field === 'rv1' ? 'primary' : 'secondary';
      if (Math.abs(values[field]) > FASTEST)
        table.refuse(
          `the velocity is ${values[field]} km/s; if the table is in m/s, say so in the heading, as in 'rv (m/s)'`,
          row,
        );
      const instrument = table.text(row, 'instrument');
      return [{ mjd: table.mjd(row, time), rv: values[field], dRv: values[errorOf(field)], star, instrument }];
    }),
  );
  if (found.length === 0) table.refuse(`no row has rv, rv1 or rv2; the columns are ${table.headings}`);
  return seriesOf('readVelocities', found).map(({ instrument, ...series }) =>
    instrument ? { ...series, instrument } : series,
  );
}
