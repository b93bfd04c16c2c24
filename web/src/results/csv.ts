import { csvFormatRow } from 'd3-dsv';
import { type Site, sizeOf, subscript } from '../core/arrays.js';
import { checked, whole } from '../core/options.js';
import type { Run } from '../sampling/run.js';
import { drawsOf, type HasDraws } from './draws.js';

const STAN_NAMES = {
  logProb: 'lp__',
  acceptance: 'accept_stat__',
  treeDepth: 'treedepth__',
  nSteps: 'n_leapfrog__',
  diverging: 'divergent__',
  energy: 'energy__',
} as const;

/**
 * Stan's column names: `theta.1.2`, counted from 1. Readers take a dot for an index and a double underscore
 * at the end for a statistic, and a spreadsheet takes `=` for a formula, so only letters and digits are kept.
 */
function columnNames(sites: readonly Site[]): string[] {
  const taken = new Set<string>();
  return sites.flatMap(({ name, shape }) => {
    const plain = name.replace(/[^\p{L}\p{N}]+/gu, '_');
    let unique = plain;
    for (let copy = 2; taken.has(unique); copy++) unique = `${plain}_${copy}`;
    taken.add(unique);
    const indices = (entry: number) => subscript(shape, entry).match(/\d+/g) ?? [];
    return Array.from({ length: sizeOf(shape) }, (_, entry) =>
      [unique, ...indices(entry).map((i) => Number(i) + 1)].join('.'),
    );
  });
}

/**
 * Draws in CmdStan's layout, with a `chain__` column. ArviZ's `from_cmdstan` takes one file for each chain,
 * which the option `chain` gives.
 */
export function toCSV(result: HasDraws, options: { chain?: number } = {}): string {
  const { trace, sites, chains, count } = drawsOf('toCSV', result);
  const { chain } = checked('toCSV', options, { chain: whole(0, chains - 1) });
  const { stats } = result as Partial<Run>;
  const statistics = Object.entries(STAN_NAMES).flatMap(([key, name]) => {
    const column = stats?.[key as keyof typeof STAN_NAMES];
    return column ? [{ name, column }] : [];
  });
  const each = count / chains;
  const lines = [csvFormatRow([...statistics.map(({ name }) => name), 'chain__', ...columnNames(sites)])];
  for (let draw = (chain ?? 0) * each; draw < ((chain ?? chains - 1) + 1) * each; draw++) {
    const first = [...statistics.map(({ column }) => Number(column[draw])), Math.floor(draw / each) + 1];
    lines.push([first, ...sites.map(({ name }) => trace[name][draw])].join());
  }
  return `${lines.join('\n')}\n`;
}
