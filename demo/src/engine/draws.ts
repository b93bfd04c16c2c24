// Runs, cut down to what a page shows, so that receiving one takes no time.
import {
  type HasDraws,
  type Run,
  type Site,
  type SummaryRow,
  summary,
  type Trace,
  toCSV,
  type Values,
  type Warning,
} from 'cobnut';
import { mean } from '../shell/statistics.js';
import type { Common } from './messages.js';

export interface Digest {
  rows: SummaryRow[];
  chains: number;
  nSamples: number;
  worstRhat: number;
  leastEss: number;
  stepsPerDraw: number;
  nDivergent: number;
  warnings: Warning[];
}

export function digest(run: Run): Digest {
  const rows = summary(run);
  const isFree = (name: string) =>
    run.sites.some((site) => site.free && (name === site.name || name.startsWith(`${site.name}[`)));
  const judged = rows.filter(({ name, rhat }) => isFree(name) && Number.isFinite(rhat));
  return {
    rows,
    chains: run.chains,
    nSamples: run.nSamples,
    worstRhat: judged.length > 0 ? judged.reduce((worst, row) => Math.max(worst, row.rhat), 0) : Number.NaN,
    leastEss: judged.length > 0 ? judged.reduce((least, row) => Math.min(least, row.essBulk), Infinity) : Number.NaN,
    stepsPerDraw: mean(run.stats.nSteps),
    nDivergent: run.nDivergent,
    warnings: run.warnings,
  };
}

/** What the plots need of a run. */
export interface Plottable {
  trace: Trace;
  sites: Site[];
  chains?: number;
  stats?: { diverging: boolean[] };
}

export function plottable({ trace, sites, chains, stats }: Plottable): Plottable {
  const scalars = sites.filter(({ shape }) => shape.length === 0);
  const kept = Object.fromEntries(scalars.map(({ name }) => [name, trace[name]]));
  return { trace: kept, sites: scalars, chains, stats: stats && { diverging: stats.diverging } };
}

/** The values of some draws, evenly spread through a trace. */
export function spreadDraws(trace: Trace, count: number): Values[] {
  const total = Object.values(trace)[0].length;
  return Array.from({ length: Math.min(count, total) }, (_, i) => {
    const draw = Math.floor(((i + 0.5) * total) / Math.min(count, total));
    return Object.fromEntries(Object.entries(trace).map(([name, column]) => [name, column[draw]]));
  });
}

/** Passes a call on unless the last was less than `milliseconds` ago. */
export function throttled<Args extends unknown[]>(call: (...args: Args) => void, milliseconds: number) {
  let last = -Infinity;
  return (...args: Args): void => {
    if (performance.now() - last < milliseconds) return;
    last = performance.now();
    call(...args);
  };
}

/** An `onDraws` that gathers the scalar sites, and shows them some times a second. */
export function liveDraws(show: (draws: { trace: Trace }) => void): (batch: { trace: Trace }) => void {
  const MOST = 20_000;
  const trace: Trace = Object.create(null);
  const update = throttled(() => show({ trace }), 150);
  return (batch) => {
    if (Object.values(trace)[0]?.length > MOST) return;
    for (const [name, column] of Object.entries(batch.trace)) {
      if (typeof column[0] === 'number') trace[name] = (trace[name] ?? []).concat(column);
    }
    if (Object.values(trace)[0]?.length >= 20) update();
  };
}

export function offerDraws(page: Common, run: HasDraws, filename: string): void {
  page.offer('Draws (CSV)', filename, new Blob([toCSV(run)]));
}
