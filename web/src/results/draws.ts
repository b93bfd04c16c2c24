// Draws by site name, and the flat rows in which the core makes and takes them.
import { MOST_ENTRIES, pack, plainArray, type Site, sizeOf, widthOf } from '../core/arrays.js';
import { refuse, show, type Warning } from '../core/errors.js';
import { isRecord } from '../core/options.js';
import type { Report } from '../core/task.js';

/** One entry for each draw: a number, or a flat array for an array site. */
export type Trace = Record<string, (number | number[])[]>;

/** Independent draws. */
export interface Samples {
  samples: Trace;
  sites: Site[];
  seed: number;
  warnings: Warning[];
}

/** A run, or any result with `samples`. */
export type HasDraws = ({ trace: Trace } | { samples: Trace }) & { chains?: number; sites?: readonly Site[] };

export interface DrawsReport extends Report {
  /** One draw after another, each with its sites end to end. */
  draws: Float64Array;
}

export function requireRoom(draws: number, sites: readonly Site[], advice = 'take fewer'): void {
  const width = widthOf(sites);
  if (draws * width > 2 * MOST_ENTRIES) {
    refuse(`${draws} draws of ${width} numbers are past the limit of ${2 * MOST_ENTRIES} in all; ${advice}`);
  }
}

export const emptyTrace = (sites: readonly Site[]): Trace => Object.fromEntries(sites.map(({ name }) => [name, []]));

export function appendDraws(trace: Trace, sites: readonly Site[], rows: Float64Array): Trace {
  const width = widthOf(sites);
  let offset = 0;
  for (const { name, shape } of sites) {
    const size = sizeOf(shape);
    trace[name] ??= [];
    const column = trace[name];
    if (shape.length === 0) for (let at = offset; at < rows.length; at += width) column.push(rows[at]);
    else for (let at = offset; at < rows.length; at += width) column.push(plainArray(rows, at, size));
    offset += size;
  }
  return trace;
}

export interface Draws {
  trace: Trace;
  /** One for each key of the trace. */
  sites: Site[];
  chains: number;
  count: number;
}

/** The draws in a result. Quantities that users have added to its trace count too. */
export function drawsOf(owner: string, result: HasDraws): Draws {
  const trace = isRecord(result) && ('trace' in result ? result.trace : result.samples);
  if (!isRecord(trace)) refuse(`${owner} needs a run or a result with samples, but got ${show(result)}`);
  const { chains = 1, sites: known = [] } = result;
  const count = Object.values(trace)[0]?.length ?? 0;
  const sites = Object.entries(trace).map(([name, column]): Site => {
    if (column?.length !== count || count % chains !== 0 || count === 0) {
      refuse(
        `${owner}: '${name}' is ${show(column)}, but each site needs the same number of draws from each of ${chains} chains`,
      );
    }
    const [first] = column;
    return (
      known.find((site) => site.name === name) ?? {
        name,
        shape: typeof first === 'number' ? [] : [first.length],
        free: false,
      }
    );
  });
  return { trace, sites, chains, count };
}

/** Every draw of some sites, as flat rows. */
export function packDraws(owner: string, { trace, count }: Draws, sites: readonly Site[]): Float64Array {
  const width = widthOf(sites);
  const rows = new Float64Array(count * width);
  for (let draw = 0; draw < count; draw++) {
    const values = Object.fromEntries(sites.map(({ name }) => [name, trace[name]?.[draw]]));
    pack(`${owner}: the run`, sites, values, rows, draw * width);
  }
  return rows;
}
