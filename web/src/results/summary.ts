import { entryNames, flatten, isArray, mapValues, type Site, sizeOf } from '../core/arrays.js';
import { refuse } from '../core/errors.js';
import { checked, oneOf } from '../core/options.js';
import { drain } from '../core/task.js';
import { call } from '../core/wasm.js';
import { type Draws, drawsOf, type HasDraws } from './draws.js';

/** What cannot be estimated, from too few draws or from a chain that never moved, is NaN. */
export interface SummaryRow {
  /** Such as `theta[0]`. */
  name: string;
  mean: number;
  sd: number;
  q5: number;
  q50: number;
  q95: number;
  /** The Monte Carlo standard error of the mean. */
  mcse: number;
  essBulk: number;
  essTail: number;
  rhat: number;
  /** Only for a run of several modes: the mode that the row describes, and its share of the draws. */
  mode?: number;
  weight?: number;
}

const FIELDS = 9;
/** Entries that take a few milliseconds to summarise. */
const BLOCK = 50_000;

function summariseBlock(names: string[], draws: Float64Array, periods: number[], chains: number): SummaryRow[] {
  const table = call<Float64Array>('summarise', { draws, periods: new Float64Array(periods), chains });
  return names.map((name, i) => {
    const [mean, sd, q5, q50, q95, mcse, essBulk, essTail, rhat] = table.subarray(FIELDS * i);
    return { name, mean, sd, q5, q50, q95, mcse, essBulk, essTail, rhat };
  });
}

/** Summarises some sites, pausing after each block of entries. */
export function* summarise({ trace, chains, count }: Draws, sites: readonly Site[]): Generator<void, SummaryRow[]> {
  const rows: SummaryRow[] = [];
  const perBlock = Math.ceil(BLOCK / count);
  const names = entryNames(sites);
  const entries = sites.flatMap((site) => Array.from({ length: sizeOf(site.shape) }, (_, index) => ({ site, index })));
  for (let first = 0; first < entries.length; first += perBlock) {
    const block = entries.slice(first, first + perBlock);
    const draws = new Float64Array(block.length * count);
    block.forEach(({ site, index }, i) => {
      const column = trace[site.name];
      if (site.shape.length === 0) draws.set(column as number[], i * count);
      else for (let draw = 0; draw < count; draw++) draws[i * count + draw] = (column[draw] as number[])[index];
    });
    const periods = block.map(({ site }) => site.period ?? 0);
    for (const row of summariseBlock(names.slice(first, first + perBlock), draws, periods, chains)) rows.push(row);
    yield;
  }
  return rows;
}

/** Some of the draws. They stay in their chains if every chain keeps as many. */
export function selectDraws(draws: Draws, keeps: (draw: number) => boolean): Draws {
  const kept = Array.from({ length: draws.count }, (_, draw) => draw).filter(keeps);
  const chainOf = (place: number, count: number) => Math.floor((place * draws.chains) / count);
  const isEven =
    kept.length % draws.chains === 0 && kept.every((draw, i) => chainOf(draw, draws.count) === chainOf(i, kept.length));
  return {
    trace: mapValues(draws.trace, (column) => kept.map((draw) => column[draw])),
    sites: draws.sites,
    chains: isEven ? draws.chains : 1,
    count: kept.length,
  };
}

/**
 * A row for each entry of each site. An angle is unwrapped about its circular mean first. A run of several modes
 * is summarised mode by mode: the heaviest has the plain names, and the others have names like `dra (mode 1)`.
 */
export function summary(result: HasDraws): SummaryRow[] {
  const draws = drawsOf('summary', result);
  const modeOf = (result as { stats?: { mode?: number[] } }).stats?.mode ?? [];
  const modes = [...new Set(modeOf)].sort((a, b) => a - b);
  if (modes.length < 2) return drain(summarise(draws, draws.sites));
  return modes.flatMap((mode, place) => {
    const own = selectDraws(draws, (draw) => modeOf[draw] === mode);
    return drain(summarise(own, own.sites)).map((row) => ({
      ...row,
      name: place === 0 ? row.name : `${row.name} (mode ${mode})`,
      mode,
      weight: own.count / draws.count,
    }));
  });
}

/** One chain's draws of a number, or a list of such chains. */
export type Chains = ArrayLike<number> | readonly ArrayLike<number>[];

function diagnostic(given: HasDraws | Chains, field: 'essBulk' | 'essTail' | 'rhat'): number | Record<string, number> {
  if (!isArray(given)) return Object.fromEntries(summary(given as HasDraws).map((row) => [row.name, row[field]]));
  const { shape, values } = flatten('the draws', given);
  if (shape.length > 2 || values.length === 0)
    refuse(`the draws must be a chain or a list of chains, but have shape (${shape})`);
  return summariseBlock([''], values, [0], shape.length === 2 ? shape[0] : 1)[0][field];
}

export interface EssOptions {
  method?: 'bulk' | 'tail';
}

/** The effective sample size of chains of one number, or of each entry of a result by name. */
export function ess(chains: Chains, options?: EssOptions): number;
export function ess(result: HasDraws, options?: EssOptions): Record<string, number>;
export function ess(given: HasDraws | Chains, options: EssOptions = {}): number | Record<string, number> {
  const { method } = checked('ess', options, { method: oneOf('bulk', 'tail') });
  return diagnostic(given, method === 'tail' ? 'essTail' : 'essBulk');
}

/** The rank-normalised split R-hat of chains of one number, or of each entry of a result by name. */
export function rhat(chains: Chains): number;
export function rhat(result: HasDraws): Record<string, number>;
export function rhat(given: HasDraws | Chains): number | Record<string, number> {
  return diagnostic(given, 'rhat');
}
