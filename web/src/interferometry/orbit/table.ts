// A text table as people save it: any usual separator, title and comment lines, units, and either decimal mark.
import { dsvFormat } from 'd3-dsv';
import { listed, refuse, show } from '../../core/errors.js';
import { type Column, errorOf, identify, unitName, unitsOf } from './columns.js';
import { JD_AT_MJD_ZERO, MOST_ROWS } from './measurements.js';

export type TimeFormat = 'mjd' | 'jd' | 'year';

export interface Row {
  line: number;
  cells: string[];
}

const MOST_CHARACTERS = 2 ** 25;
const MOST_TITLE_LINES = 500;
const SEPARATORS = [',', ';', '\t', '|', ' '];
/** A spreadsheet's error, such as #REF!, is no comment. */
const COMMENT = /^\s*"?(#(?!N\/A|[A-Z/0]+[!?])|%|\/\/|!|\\)+/;
const MISSING = /^(|nan|na|n\/a|#n\/a|null|none|-+|–|—|\.\.\.|…)$/i;
const ISO_DATE = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?$/;
const MJD_OF_1900 = 15_020;
const MJD_OF_1970 = 40_587;
const MJD_OF_J2000 = 51_544.5;

function split(line: string, separator: string): string[] {
  if (separator === ' ') return line.trim().split(/\s+(?![\s([])/);
  return (dsvFormat(separator).parseRows(line)[0] ?? []).map((cell) => cell.trim().replace(/^"(.*)"$/, '$1'));
}

/** The line, commented or not, and the separator that give the most known columns. */
function findHeader(lines: string[]): { at: number; separator: string; columns: Column[] } | undefined {
  let best: ReturnType<typeof findHeader>;
  let most = 1;
  for (const [at, line] of lines.slice(0, MOST_TITLE_LINES).entries()) {
    if (line.length > 10_000 || !/[a-z]{2}/i.test(line)) continue;
    for (const separator of SEPARATORS) {
      const columns = identify(split(line.replace(COMMENT, ''), separator));
      const known = columns.filter(({ field }) => field).length;
      // Of two equal lines, a comment that lists the columns gives way to the header itself.
      const isBetter = known > most || (known === most && best && best.at < at && COMMENT.test(lines[best.at]));
      if (isBetter && columns.some(({ field }) => field === 'time')) [best, most] = [{ at, separator, columns }, known];
    }
  }
  return best;
}

export class Table {
  readonly rows: Row[] = [];
  readonly #owner: string;
  readonly #columns: Column[];
  readonly #places = new Map<string, number>();
  readonly #decimalComma: boolean;

  constructor(owner: string, text: string) {
    this.#owner = owner;
    if (text.length > MOST_CHARACTERS) this.refuse(`the text is past the limit of ${MOST_CHARACTERS} characters`);
    if (text.includes('\0')) this.refuse('the text is binary, or UTF-16 read as UTF-8; save the table as UTF-8 text');
    const lines = text.replace(/^\ufeff/, '').split(/\r\n?|\n/);
    const { at, separator, columns } =
      findHeader(lines) ??
      this.refuse('no line names a time column (mjd, jd, epoch) and measurements (dra, ddec, sep, pa, rv)');
    this.#columns = columns;
    this.#placeColumns();
    for (let i = at + 1; i < lines.length; i++) {
      if (!COMMENT.test(lines[i]))
        this.#addRow({ line: i + 1, cells: split(lines[i].replace(/\s#\s.*/, ''), separator) }, separator);
    }
    const numeric = [...this.#places].filter(([field]) => unitsOf(field) || /^time|corr|quant\d/i.test(field));
    const marks = this.rows.flatMap(({ cells }) =>
      numeric.map(([, place]) => cells[place]?.match(/([.,])\d[^.,]*$/)?.[1]),
    );
    this.#decimalComma = marks.filter((mark) => mark === ',').length > marks.filter((mark) => mark === '.').length;
  }

  refuse(message: string, row?: Row): never {
    return refuse(`${this.#owner}: ${row ? `line ${row.line}: ` : ''}${message}`);
  }

  has(field: string): boolean {
    return this.#places.has(field);
  }

  get headings(): string {
    return listed(
      this.#columns.map(({ heading }) => show(heading)),
      12,
    );
  }

  /** Empty if the value is missing. */
  text(row: Row, field: string): string {
    const cell = row.cells[this.#places.get(field) ?? -1] ?? '';
    return MISSING.test(cell) ? '' : cell;
  }

  /** In mas, degrees or km/s. */
  number(row: Row, field: string): number {
    const column = this.#column(field) ?? this.refuse(`there is no column for ${field} among ${this.headings}`);
    const cell = this.text(row, field) || this.refuse(`${show(column.heading)} has no value`, row);
    const [point, grouped] = this.#decimalComma
      ? [',', /^[+-]?[1-9]\d{0,2}([.\s']\d{3})+,/]
      : ['.', /^[+-]?[1-9]\d{0,2}([,\s']\d{3})+\./];
    const [whole, ...fraction] = cell
      .replace(/[−–]/g, '-')
      .replace(grouped, (digits) => digits.replace(/[^\d+-](?=\d)/g, ''))
      .split(point);
    const plain = [whole, ...fraction].join('.').replace(/d/i, 'e');
    if (whole.includes('.') || !/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(plain) || !Number.isFinite(Number(plain)))
      this.refuse(
        `${show(column.heading)} is ${show(cell)}, which is not a number with '${point}' as its decimal mark`,
        row,
      );
    if (/^d[A-Z]/.test(field) && Number(plain) <= 0)
      this.refuse(`${show(column.heading)} is ${cell}, but an error must be positive`, row);
    return Number(plain) * this.#factor(field, column);
  }

  mjd(row: Row, format?: TimeFormat): number {
    const cell = this.text(row, 'time');
    if (ISO_DATE.test(cell)) {
      const instant = Date.parse(/[T ][\d:.]+$/.test(cell) ? `${cell.replace(' ', 'T')}Z` : cell);
      if (instant > -Infinity) return MJD_OF_1970 + instant / 86_400_000;
    }
    const { heading, name, unit, offset } = this.#column('time') as Column;
    const time = this.number(row, 'time');
    const says = (pattern: RegExp) => pattern.test(name) || pattern.test(unit);
    const isJulian = time > JD_AT_MJD_ZERO - 100_000;
    if (format === 'mjd') return time;
    if (format === 'year' || (!format && says(/^(j?year|yr)/))) return MJD_OF_J2000 + (time - 2000) * 365.25;
    if (isJulian || offset) return time + ((isJulian ? 0 : (offset ?? 0)) - JD_AT_MJD_ZERO);
    if (name === 'rjd') return time - 0.5;
    if (!format && (says(/^(m[hb]?|[hb]m)jd/) || (time > MJD_OF_1900 && !says(/jd|julian/)))) return time;
    return this.refuse(
      `${show(heading)} is ${cell}, which could be an MJD, a shortened Julian Date or a year. Name the column mjd, year or like JD-2400000, or pass { time: 'mjd' } or { time: 'year' }`,
      row,
    );
  }

  #column(field: string): Column | undefined {
    return this.#columns[this.#places.get(field) ?? -1];
  }

  /** An error with no unit has that of its value. */
  #factor(field: string, { heading, unit }: Column): number {
    const units = unitsOf(field);
    const name = unit || this.#columns.find((other) => errorOf(other.field ?? '') === field)?.unit;
    if (!units || !name) return 1;
    if (!Object.hasOwn(units, name))
      this.refuse(`the unit of ${show(heading)} is '${name}', not one of ${Object.keys(units).join(', ')}`);
    return units[name];
  }

  /** Of several times, such as a date and an MJD, the Julian one is the more exact. */
  #placeColumns(): void {
    const rank = ({ name }: Column) =>
      ['date', 'year', 'epoch', 'jd', 'mjd', 'hjd', 'bjd'].findLastIndex((kind) => name.includes(kind));
    this.#columns.forEach((column, place) => {
      if (!column.field) return;
      const rival = this.#column(column.field);
      if (rival && (column.field !== 'time' || rank(rival) === rank(column)))
        this.refuse(
          `the columns ${show(rival.heading)} and ${show(column.heading)} both give ${column.field}; rename one`,
        );
      if (!rival || rank(column) > rank(rival)) this.#places.set(column.field, place);
    });
  }

  /** Lines of units, rules, notes and repeated headers are no data. */
  #addRow(row: Row, separator: string): void {
    const { cells } = row;
    const filled = cells.filter(Boolean);
    if (!cells.some((cell) => /^[+\-−]?[.,]?\d/.test(cell))) {
      if (this.rows.length > 0 || cells.length !== this.#columns.length || filled.length < 2) return;
      for (const [i, column] of this.#columns.entries())
        if (!/[#_]/.test(cells[i]) && unitName(cells[i]) !== column.name) column.unit ||= unitName(cells[i]);
      return;
    }
    const width = this.#columns.length;
    if (cells.slice(width).some(Boolean) || (separator === ' ' && cells.length < width))
      this.refuse(`there are ${cells.length} values for ${width} columns`, row);
    if (this.rows.push(row) > MOST_ROWS) this.refuse(`the table is past the limit of ${MOST_ROWS} rows`);
  }
}
