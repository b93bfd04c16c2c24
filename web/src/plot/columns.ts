// A result's draws as one column of numbers for each entry that is plotted.
import { entryNames, type Site, sizeOf } from '../core/arrays.js';
import { listed, refuse } from '../core/errors.js';
import { listOf, type Rules, record, text } from '../core/options.js';
import type { Draws, HasDraws } from '../results/draws.js';
import type { Run } from '../sampling/run.js';
import { type FigureOptions, figureRules } from './figure.js';

export interface DrawsOptions extends FigureOptions {
  /** Sites, or entries such as `theta[0]`. By default the first six entries of the free sites. */
  names?: readonly string[];
  /** Axis labels by name. */
  labels?: Readonly<Record<string, string>>;
}

export const drawsRules: Rules<DrawsOptions> = { ...figureRules, names: listOf(text), labels: record };

export interface Entry {
  name: string;
  label: string;
  site: Site;
  index: number;
}

const DEFAULT_COUNT = 6;
const MOST_ENTRIES = 24;

export function chooseEntries(owner: string, { sites }: Draws, { names, labels = {} }: DrawsOptions): Entry[] {
  const entriesOf = (site: Site): Entry[] =>
    entryNames([site]).map((name, index) => ({
      name,
      label: Object.hasOwn(labels, name) ? labels[name] : name,
      site,
      index,
    }));
  const named = (name: string): Entry[] => {
    const whole = sites.find((site) => site.name === name);
    if (whole) return entriesOf(whole);
    const holders = sites.filter((site) => name.startsWith(`${site.name}[`));
    const found = holders.flatMap(entriesOf).find((entry) => entry.name === name);
    return found ? [found] : refuse(`${owner}: there is no '${name}' among ${listed(sites.map((site) => site.name))}`);
  };
  const free = sites.filter((site) => site.free && sizeOf(site.shape) > 0);
  const chosen =
    names?.flatMap(named) ??
    (free.length > 0 ? free : sites).slice(0, DEFAULT_COUNT).flatMap(entriesOf).slice(0, DEFAULT_COUNT);
  if (chosen.length === 0 || chosen.length > MOST_ENTRIES) {
    refuse(`${owner} draws from 1 to ${MOST_ENTRIES} entries, but was given ${chosen.length}`);
  }
  return chosen;
}

/** Empty if the draws lack the site. */
export function columnOf({ trace }: Draws, { site, index }: Entry): Float64Array {
  const draws = Object.hasOwn(trace, site.name) ? trace[site.name] : [];
  const column = new Float64Array(draws.length);
  for (let i = 0; i < draws.length; i++) {
    const draw = draws[i];
    column[i] = typeof draw === 'number' ? draw : draw[index];
  }
  return column;
}

export const divergentDraws = (result: HasDraws): number[] =>
  (result as Partial<Run>).stats?.diverging?.flatMap((is, draw) => (is ? [draw] : [])) ?? [];

/** Moves angles to within half a turn of the circular mean of `reference`, so that no peak is cut in two. */
export function unwrapper({ period }: Site, reference: Float64Array): (value: number) => number {
  if (!period) return (value) => value;
  const turn = (2 * Math.PI) / period;
  let [sines, cosines] = [0, 0];
  for (const value of reference) {
    sines += Math.sin(turn * value);
    cosines += Math.cos(turn * value);
  }
  const mean = Math.atan2(sines, cosines) / turn;
  const centre = mean + period * Math.round((reference[0] - mean) / period);
  return (value) => value - period * Math.round((value - centre) / period);
}
