// Marks that draw thousands of things as one element. An element for each would stall the page.
import * as Plot from '@observablehq/plot';
import { INK, svgElement } from './figure.js';

export interface Pen {
  move(x: number, y: number): void;
  line(x: number, y: number): void;
  dot(x: number, y: number): void;
  segment(x1: number, y1: number, x2: number, y2: number): void;
}

export interface Stroke {
  colour?: string;
  /** Of a line, or of a dot. */
  width?: number;
  opacity?: number;
  fill?: string;
  fillOpacity?: number;
  /** Names the element, as `data-mark`. */
  name?: string;
}

type Scale = (value: number) => number;

/** One path, drawn in the units of the axes and cut off at the frame. */
export function path(style: Stroke, draw: (pen: Pen) => void): Plot.RenderFunction {
  return (_index, scales, _values, { width, height, marginLeft, marginRight, marginTop, marginBottom }) => {
    const [across, up] = [scales.x as Scale, scales.y as Scale];
    let d = '';
    let isDown = false;
    const to = (command: string, x: number, y: number, end = '') => {
      const [left, top] = [Math.round(10 * across(x)) / 10, Math.round(10 * up(y)) / 10];
      const isKnown = Number.isFinite(left + top);
      if (isKnown) d += `${isDown ? command : 'M'}${left} ${top}${end}`;
      isDown = isKnown;
    };
    draw({
      move: (x, y) => to('M', x, y),
      line: (x, y) => to('L', x, y),
      dot: (x, y) => to('M', x, y, 'h0'),
      segment(x1, y1, x2, y2) {
        to('M', x1, y1);
        to('L', x2, y2);
      },
    });
    const frame = {
      x: marginLeft,
      y: marginTop,
      width: width - marginLeft - marginRight,
      height: height - marginTop - marginBottom,
    };
    const shape = svgElement('path', {
      d,
      fill: style.fill ?? 'none',
      'fill-opacity': style.fillOpacity ?? 1,
      stroke: style.colour ?? INK,
      'stroke-width': style.width ?? 1,
      'stroke-opacity': style.opacity ?? 1,
      'stroke-linecap': 'round',
      'stroke-linejoin': 'round',
      'data-mark': style.name ?? 'path',
    });
    return svgElement('svg', { ...frame, viewBox: Object.values(frame).join(' ') }, shape);
  };
}

export const frame = (): Plot.Markish => Plot.frame({ strokeOpacity: 0.35 });
export const zeroLine = (): Plot.Markish => Plot.ruleY([0], { strokeOpacity: 0.35 });

/** A key in the top margin. */
export function legend(entries: readonly (readonly [label: string, colour: string])[]): Plot.RenderFunction {
  const CHARACTER_WIDTH = 5.8;
  return (_index, _scales, _values, { marginLeft }) => {
    let x = marginLeft;
    const parts = entries.flatMap(([label, fill]) => {
      const entry = [
        svgElement('circle', { cx: x + 4, cy: 10, r: 4, fill }),
        svgElement('text', { x: x + 12, y: 14 }, label),
      ];
      x += 24 + CHARACTER_WIDTH * label.length;
      return entry;
    });
    return svgElement('g', { 'text-anchor': 'start', 'data-mark': 'legend' }, ...parts);
  };
}

/** A colour scale in the top margin, from `low` to `high`, and what it measures. */
export function colourBar(colours: readonly string[], low: string, high: string, label: string): Plot.RenderFunction {
  const LENGTH = 64;
  return (_index, _scales, _values, { width, marginLeft, marginRight }) => {
    const left = width - marginRight - 6 * high.length - 4 - LENGTH;
    const step = LENGTH / colours.length;
    return svgElement(
      'g',
      { 'data-mark': 'colour bar', 'text-anchor': 'start' },
      svgElement('text', { x: marginLeft, y: 14 }, label),
      svgElement('text', { x: left - 4, y: 14, 'text-anchor': 'end' }, low),
      ...colours.map((fill, i) => svgElement('rect', { x: left + i * step, y: 6, width: step + 0.5, height: 8, fill })),
      svgElement('text', { x: left + LENGTH + 4, y: 14 }, high),
    );
  };
}

/** The colours at some places, from 0 to 1, along one of Observable Plot's schemes. */
export function ramp(scheme: Plot.ColorScheme, places: readonly number[]): string[] {
  const scale = Plot.scale({ color: { type: 'linear', scheme, domain: [0, 1] } });
  return places.map((place) => scale.apply(place));
}

export type Range = [low: number, high: number];

/** The range of the finite numbers, widened by a fraction at each end. It is never empty. */
export function extent(lists: readonly ArrayLike<number>[], padding = 0.04): Range {
  let [low, high] = [Infinity, -Infinity];
  for (const list of lists) {
    for (let i = 0; i < list.length; i++) {
      if (!Number.isFinite(list[i])) continue;
      if (list[i] < low) low = list[i];
      if (list[i] > high) high = list[i];
    }
  }
  if (low > high) return [0, 1];
  const margin = high > low ? padding * (high - low) : Math.abs(low) / 100 || 1;
  return [low - margin, high + margin];
}

/** Quantiles of the finite numbers, from at most 1500 of them. */
export function quantiles(values: ArrayLike<number>, levels: readonly number[]): number[] {
  const stride = Math.ceil(values.length / 1500);
  const some: number[] = [];
  for (let i = 0; i < values.length; i += stride) if (Number.isFinite(values[i])) some.push(values[i]);
  const sorted = new Float64Array(some).sort();
  return levels.map((level) => sorted[Math.round(level * (sorted.length - 1))]);
}

type Pair = readonly [x: number, y: number];

/** The curve centre + first cos t + second sin t. */
export function ellipse(pen: Pen, centre: Pair, first: Pair, second: Pair): void {
  const SIDES = 24;
  for (let i = 0; i <= SIDES; i++) {
    const [cos, sin] = [Math.cos((2 * Math.PI * i) / SIDES), Math.sin((2 * Math.PI * i) / SIDES)];
    const [x, y] = [0, 1].map((axis) => centre[axis] + first[axis] * cos + second[axis] * sin);
    if (i === 0) pen.move(x, y);
    else pen.line(x, y);
  }
}

/** A line through the points, apart from any other. */
export function polyline(pen: Pen, xs: ArrayLike<number>, ys: ArrayLike<number>): void {
  pen.move(xs[0], ys[0]);
  for (let i = 1; i < xs.length; i++) pen.line(xs[i], ys[i]);
}
