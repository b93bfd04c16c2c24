// Every pair of parameters. All cells lie in one plot whose units are pixels, which is several times faster
// than a plot for each.

import * as Plot from '@observablehq/plot';
import type { Values } from '../core/arrays.js';
import { refuse, show } from '../core/errors.js';
import { evenIndices } from '../core/numbers.js';
import { checked, isRecord, record } from '../core/options.js';
import { type Draws, drawsOf, type HasDraws } from '../results/draws.js';
import {
  chooseEntries,
  columnOf,
  type DrawsOptions,
  divergentDraws,
  drawsRules,
  type Entry,
  unwrapper,
} from './columns.js';
import { credibleRegions, histogram } from './density.js';
import { ALARM, colourOf, DEFAULT_WIDTH, figure, INK, svgElement, tickLabel } from './figure.js';
import { extent, path, quantiles } from './marks.js';

export interface CornerOptions extends DrawsOptions {
  /** Values to mark, by site name. */
  truth?: Readonly<Values>;
}

const GAP = 5;
const BINS = 28;
const MOST_DOTS = 600;
const FRACTIONS = [0.95, 0.68];

/** One parameter, with everything as a fraction of its plotted range. */
interface Axis {
  label: string;
  /** A column for each result. */
  positions: Float64Array[];
  ticks: { at: number; text: string }[];
  truth: number;
}

/** Two or more round numbers, but no more than `most` if that can be. */
function roundTicks(low: number, high: number, most: number): number[] {
  const inset = (high - low) / 20;
  let ticks: number[] = [];
  const decade = 10 ** Math.floor(Math.log10((high - low) / 10));
  for (const multiple of [1, 2, 3, 4, 5, 10, 20, 30, 40, 50]) {
    const step = multiple * decade;
    const first = Math.ceil((low + inset) / step);
    const count = Math.floor((high - inset) / step) - first + 1;
    if (count < 2) break;
    ticks = Array.from({ length: count }, (_, i) => (first + i) * step);
    if (count <= most) break;
  }
  return ticks;
}

function axisOf(entry: Entry, series: Draws[], truths: Readonly<Values>, mostTicks: number): Axis {
  const raw = series.map((draws) => columnOf(draws, entry));
  const unwrap = unwrapper(entry.site, raw[0]);
  const columns = entry.site.period ? raw.map((column) => column.map(unwrap)) : raw;
  const bulk = extent(
    columns.map((column) => quantiles(column, [0.004, 0.996])),
    0.2,
  );
  // The range ends where the draws do, so that no contour spills over the edge of a prior.
  const whole = extent(columns, 0.002);
  const truth = unwrap([truths[entry.site.name]].flat()[entry.index]);
  const [low, high] = [Math.max(bulk[0], whole[0]), Math.min(bulk[1], whole[1])];
  const place = (value: number) => (value - low) / (high - low);
  for (const column of columns) for (let i = 0; i < column.length; i++) column[i] = place(column[i]);
  return {
    label: entry.label,
    positions: columns,
    ticks: roundTicks(low, high, mostTicks).map((value) => ({ at: place(value), text: tickLabel(value) })),
    truth: place(truth),
  };
}

/** The square of pixels from (`left`, `bottom`), with y upwards. */
interface Cell {
  left: number;
  bottom: number;
  size: number;
}

const isInside = (position: number) => position >= 0 && position <= 1;

function marginalMarks({ left, bottom, size }: Cell, { positions }: Axis): Plot.Markish[] {
  const densities = positions.map((column) => histogram(column, BINS));
  const tallest = 1.08 * Math.max(...densities.map((density) => Math.max(...density)));
  return densities.map((density, i) =>
    path(
      { colour: colourOf(i), width: 1.2, fill: colourOf(i), fillOpacity: i === 0 ? 0.22 : 0, name: 'histogram' },
      (pen) => {
        if (positions[i].length === 0) return;
        pen.move(left, bottom);
        density.forEach((height, bin) => {
          for (const edge of [bin, bin + 1]) pen.line(left + (size * edge) / BINS, bottom + (size * height) / tallest);
        });
        pen.line(left + size, bottom);
      },
    ),
  );
}

function jointMarks({ left, bottom, size }: Cell, across: Axis, up: Axis, divergent: number[]): Plot.Markish[] {
  const [xs, ys] = [across.positions[0], up.positions[0]];
  const dots = (colour: string, width: number, opacity: number, name: string, draws: number[]) =>
    path({ colour, width, opacity, name }, (pen) => {
      for (const i of draws)
        if (isInside(xs[i]) && isInside(ys[i])) pen.dot(left + size * xs[i], bottom + size * ys[i]);
    });
  const spread = evenIndices(xs.length, Math.min(MOST_DOTS, Math.round(size ** 2 / 30)));
  const contours = across.positions.map((column, i) => {
    if (Math.min(column.length, up.positions[i].length) < 100) return null;
    const { grid, levels } = credibleRegions(column, up.positions[i], BINS, FRACTIONS);
    const box = { x1: left, x2: left + size, y1: bottom, y2: bottom + size, width: BINS, height: BINS };
    const bin = (pixels: number) => Math.floor((BINS * pixels) / size);
    const value = (x: number, y: number) => grid[bin(y - bottom) * BINS + bin(x - left)];
    const style = { stroke: colourOf(i), strokeWidth: 1.2, ...(i === 0 && { fill: colourOf(i), fillOpacity: 0.16 }) };
    return levels.length > 0 ? Plot.contour({ ...box, ...style, value, thresholds: levels }) : null;
  });
  return [
    across.positions.length === 1 ? dots(colourOf(0), 1.6, 0.4, 'draws', spread) : null,
    ...contours,
    divergent.length > 0 ? dots(ALARM, 2.5, 0.9, 'divergences', divergent.slice(0, MOST_DOTS)) : null,
  ];
}

/** Tick labels and names along the bottom and the left. */
function axisLabels(axes: Axis[], cellAt: (column: number, row: number) => Cell, height: number): SVGElement[] {
  const turned = (x: number, y: number, angle: number, anchor: string, text: string) =>
    svgElement('text', { transform: `translate(${x},${height - y}) rotate(${angle})`, 'text-anchor': anchor }, text);
  return axes.flatMap(({ label, ticks }, i) => {
    const { left, bottom, size } = cellAt(i, axes.length - 1);
    const room = Math.floor((size + GAP) / 5.4);
    const name = label.length > room ? `${label.slice(0, Math.max(1, room - 1))}…` : label;
    const below = [
      turned(left + size / 2, 4, 0, 'middle', name),
      ...ticks.map(({ at, text }) => turned(left + size * at + 4, bottom - 11, -45, 'end', text)),
    ];
    if (i === 0) return below;
    const side = cellAt(0, i);
    return [
      ...below,
      turned(10, side.bottom + size / 2, -90, 'middle', name),
      ...ticks.map(({ at, text }) => turned(side.left - 6, side.bottom + size * at - 3, 0, 'end', text)),
    ];
  });
}

/**
 * The marginal posterior of each parameter and of each pair, with the regions that hold 68% and 95% of the draws.
 * Several results by name are drawn over one another.
 */
export function cornerPlot(
  result: HasDraws | Readonly<Record<string, HasDraws>>,
  options: CornerOptions = {},
): SVGSVGElement {
  const rules = { ...drawsRules, truth: record };
  const { width = DEFAULT_WIDTH, truth = {}, ...choice } = checked('cornerPlot', options, rules);
  if (!isRecord(result) || Object.keys(result).length === 0) {
    refuse(`cornerPlot needs a result with draws, or several by name, but got ${show(result)}`);
  }
  const isOne = 'trace' in result || 'samples' in result;
  const named = Object.entries(isOne ? { '': result } : result) as [string, HasDraws][];
  const series = named.map(([, each]) => drawsOf('cornerPlot', each));
  const entries = chooseEntries('cornerPlot', series[0], choice);
  const n = entries.length;
  const axes = entries.map((entry) => axisOf(entry, series, truth, width / n > 75 ? 3 : 2));
  const divergent = divergentDraws(named[0][1]);

  const longest = Math.max(4, ...axes.flatMap(({ ticks }) => ticks.map(({ text }) => text.length)));
  const [marginLeft, marginBottom] = [24 + 5.6 * longest, 30 + 4 * longest];
  const size = Math.max(4, Math.min(320, (width - marginLeft - 4 - GAP * (n - 1)) / n));
  const height = Math.ceil(marginBottom + n * (size + GAP));
  const cellAt = (column: number, row: number): Cell => ({
    left: marginLeft + column * (size + GAP),
    bottom: marginBottom + (n - 1 - row) * (size + GAP),
    size,
  });
  const cells = axes.flatMap((up, row) =>
    axes.slice(0, row + 1).map((across, column) => ({ ...cellAt(column, row), across, up, row, column })),
  );

  const frames = path({ opacity: 0.35, name: 'frames' }, (pen) => {
    for (const { left, bottom, across, up, row, column } of cells) {
      pen.segment(left, bottom, left + size, bottom);
      pen.line(left + size, bottom + size);
      pen.line(left, bottom + size);
      pen.line(left, bottom);
      if (row === n - 1)
        for (const { at } of across.ticks) pen.segment(left + size * at, bottom, left + size * at, bottom - 3);
      if (column === 0 && row > 0)
        for (const { at } of up.ticks) pen.segment(left, bottom + size * at, left - 3, bottom + size * at);
    }
  });
  const truths = path({ opacity: 0.6, width: 0.8, name: 'truth' }, (pen) => {
    for (const { left, bottom, across, up } of cells) {
      const [x, y] = [left + size * across.truth, bottom + size * up.truth];
      if (isInside(across.truth)) pen.segment(x, bottom, x, bottom + size);
      if (across !== up && isInside(up.truth)) pen.segment(left, y, left + size, y);
    }
  });
  const key = [
    ...(isOne ? [] : named.map(([name], i) => [name, colourOf(i)])),
    ...(axes.some((axis) => isInside(axis.truth)) ? [['Truth', INK]] : []),
    ...(divergent.length > 0 && n > 1 ? [['Divergent', ALARM]] : []),
  ].flatMap(([name, fill], i) => [
    svgElement('rect', { x: width - 22, y: 14 + 18 * i, width: 16, height: 2.5, fill }),
    svgElement('text', { x: width - 28, y: 19 + 18 * i, 'text-anchor': 'end', 'font-size': 12 }, name),
  ]);

  return figure(`Corner plot of ${axes.map((axis) => axis.label).join(', ')}`, width, [
    {
      height,
      ...{ marginTop: 0, marginRight: 0, marginBottom: 0, marginLeft: 0 },
      x: { domain: [0, width], axis: null },
      y: { domain: [0, height], axis: null },
      marks: [
        cells.map((cell) =>
          cell.row === cell.column ? marginalMarks(cell, cell.up) : jointMarks(cell, cell.across, cell.up, divergent),
        ),
        frames,
        truths,
        () => svgElement('g', { 'font-size': 10, 'data-mark': 'labels' }, ...axisLabels(axes, cellAt, height), ...key),
      ],
    },
  ]);
}
