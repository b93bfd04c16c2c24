// The playground's data, from JSON or from a table as a spreadsheet saves it.
import type { Numbers } from 'cobnut';
import { dsvFormat } from 'd3-dsv';

export interface Parsed {
  data: Record<string, Numbers>;
  /** What was done to each column that is not simply numbers. */
  notes: string[];
}

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const MISSING = /^(|na|n\/a|#n\/a|nan|null|none|\.|-)$/i;
const quoted = (text: string) => `“${text.length > 40 ? `${text.slice(0, 40)}…` : text}”`;

function parseJSON(text: string): Parsed {
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw new Error(`the JSON is broken (${(error as Error).message})`);
  }
  if (Array.isArray(data)) throw new Error('JSON data must be an object of named arrays, such as {"y": [1, 2]}');
  return { data: data as Parsed['data'], notes: [] };
}

function splitTable(text: string): { rows: string[][]; separator: string } {
  const lines = text.split(/\r\n?|\n/).filter((line) => /[^\s,;]/.test(line) && !/^\s*#(?!N\/A)/.test(line));
  if (lines.length < 2) throw new Error('a table needs a line of column names and at least one line of numbers');
  const outsideQuotes = lines[0].replace(/"[^"]*"/g, '');
  const separator = ['\t', ';', ','].find((each) => outsideQuotes.includes(each)) ?? ' ';
  const tidy = separator === ' ' ? lines.map((line) => line.trim().replace(/\s+/g, ' ')) : lines;
  const rows = dsvFormat(separator).parseRows(tidy.join('\n'), (row) => row.map((cell) => cell.trim()));
  return { rows, separator };
}

function parseTable(text: string): Parsed {
  const { rows, separator } = splitTable(text);
  const [names, ...body] = rows;
  if (names.every((name) => NUMBER.test(name))) throw new Error('the first line must name the columns');
  const repeated = names.find((name, i) => name !== '' && names.indexOf(name) !== i);
  if (repeated) throw new Error(`two columns are named ${quoted(repeated)}`);
  const ragged = body.findIndex((row) => row.length !== names.length);
  if (ragged >= 0)
    throw new Error(`row ${ragged + 1} has ${body[ragged].length} entries, but there are ${names.length} column names`);

  const notes: string[] = [];
  const columns = names.flatMap((name, column): [string, Numbers][] => {
    if (name === '') return [];
    const written = body.map((row) => row[column]);
    const cells = written.map((cell) => (separator === ',' ? cell : cell.replace(',', '.')).replace('−', '-'));
    const withCommas = separator === ',' ? [] : written.filter((cell) => /^-?\d+,\d+$/.test(cell));
    const leftOut = (why: string) => {
      notes.push(`${quoted(name)} is left out, since ${why}.`);
      return [];
    };
    if (separator !== ';' && withCommas.length > 0 && withCommas.every((cell) => /^-?[1-9]\d{0,2},\d{3}$/.test(cell))) {
      return leftOut(`the comma in ${quoted(withCommas[0])} could mark decimals or thousands`);
    }
    if (cells.every((cell) => NUMBER.test(cell))) return [[name, cells.map(Number)]];
    const hasNumbers = cells.some((cell) => NUMBER.test(cell));
    const odd = cells.findIndex((cell) => (hasNumbers ? !NUMBER.test(cell) : cell === '' || cell === 'NA'));
    if (odd >= 0)
      return leftOut(
        `row ${odd + 1} holds ${MISSING.test(cells[odd]) ? 'no value' : `${quoted(written[odd])}, not a number`}`,
      );
    if (cells.every((cell) => /^(true|false)$/i.test(cell)))
      return [[name, cells.map((cell) => Number(/true/i.test(cell)))]];
    const levels = new Map([...new Set(written)].sort().map((level, code) => [level, code]));
    const some = [...levels].slice(0, 3).map(([level, code]) => `${quoted(level)} is ${code}`);
    notes.push(
      `${quoted(name)} is text with ${levels.size} values, numbered in order: ${some.join(', ')}${levels.size > 3 ? '…' : '.'}`,
    );
    return [[name, written.map((cell) => levels.get(cell) ?? 0)]];
  });
  return { data: Object.fromEntries(columns), notes };
}

export function parseData(text: string): Parsed {
  const trimmed = text.trim();
  if (trimmed === '') return { data: {}, notes: [] };
  return /^[[{]/.test(trimmed) ? parseJSON(trimmed) : parseTable(text.replace(/^\ufeff/, ''));
}
