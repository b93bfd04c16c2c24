// Axes that are drawn once, with layers over them that can be replaced within a frame.
import * as Plot from '@observablehq/plot';
import { toSVG } from 'cobnut/plot';
import { downloadButton } from '../shell/dom.js';

export type Point = [x: number, y: number];

export interface Axes {
  x: Plot.ScaleOptions;
  y: Plot.ScaleOptions;
  /** The height over the width, of the area inside the axes. */
  aspect?: number;
}

export const BLUE = '#3b7dd8';
export const ORANGE = '#e07b24';
export const GREEN = '#2f9e77';
export const RED = '#e0405a';
export const INK = 'currentColor';

export interface Style {
  colour: string;
  width?: number;
  opacity?: number;
  dashed?: boolean;
}

const MARGIN = { left: 44, right: 10, top: 8, bottom: 36 };
const create = <Name extends 'svg' | 'path'>(name: Name) =>
  document.createElementNS('http://www.w3.org/2000/svg', name);

export class Plane {
  readonly #canvas = create('svg');
  readonly #layers = new Map<string, SVGPathElement>();
  readonly #x: (value: number) => number;
  readonly #y: (value: number) => number;

  /** `holder` has a heading, which names the picture. */
  constructor(holder: HTMLElement, { x, y, aspect = 1 }: Axes) {
    const width = Math.max(240, holder.clientWidth);
    const inner = { x: MARGIN.left, y: MARGIN.top, width: width - MARGIN.left - MARGIN.right, height: 0 };
    inner.height = Math.round(aspect * inner.width);
    const axis = { labelAnchor: 'center', labelArrow: 'none', tickSize: 4, ticks: 5 } as const;
    const plot = Plot.plot({
      width,
      height: inner.height + MARGIN.top + MARGIN.bottom,
      ...{ marginLeft: MARGIN.left, marginRight: MARGIN.right, marginTop: MARGIN.top, marginBottom: MARGIN.bottom },
      x: { ...axis, ...x },
      y: { ...axis, ...y },
      marks: [Plot.frame({ strokeOpacity: 0.35 })],
    }) as SVGSVGElement & Plot.Plot;
    this.#x = (plot.scale('x') as Plot.Scale).apply;
    this.#y = (plot.scale('y') as Plot.Scale).apply;
    plot.querySelector('style')?.remove();
    plot.removeAttribute('font-family');
    for (const mark of plot.querySelectorAll('[aria-label]')) mark.removeAttribute('aria-label');
    const label = holder.querySelector('h3')?.textContent ?? '';
    const attributes = { class: 'plane', role: 'img', 'aria-label': label, 'font-size': '11' };
    for (const [name, value] of Object.entries(attributes)) plot.setAttribute(name, value);
    // An inner viewport cuts off whatever leaves the axes.
    for (const [name, value] of Object.entries(inner)) this.#canvas.setAttribute(name, String(value));
    this.#canvas.setAttribute('viewBox', Object.values(inner).join(' '));
    plot.append(this.#canvas);
    const filename = `${label.toLowerCase().replace(/\W+/g, '-')}.svg`;
    holder.append(
      plot,
      downloadButton('SVG', filename, () => toSVG(plot)),
    );
  }

  dots(layer: string, points: readonly Point[], style: Style): void {
    let d = '';
    for (const point of points) d += this.#to('M', point, 'h0');
    this.#paint(layer, d, { width: 2.4, opacity: 0.7, ...style });
  }

  lines(layer: string, lines: readonly (readonly Point[])[], style: Style): void {
    let d = '';
    for (const line of lines) for (let i = 0; i < line.length; i++) d += this.#to(i === 0 ? 'M' : 'L', line[i], '');
    this.#paint(layer, d, style);
  }

  /** Curves that enclose 39%, 86% and 99% of a target, which `fromNormal` makes out of a standard normal. */
  outline(fromNormal: (a: number, b: number) => Point): void {
    const rings = [1, 2, 3].map((radius) => ring(radius, fromNormal));
    this.lines('outline', rings, { colour: INK, opacity: 0.4, width: 1 });
  }

  #to(command: string, [x, y]: Point, end: string): string {
    const FAR = 1e5;
    const tenths = (pixels: number) => Math.round(10 * Math.max(-FAR, Math.min(FAR, pixels))) / 10;
    const [left, top] = [tenths(this.#x(x)), tenths(this.#y(y))];
    return Number.isNaN(left + top) ? '' : `${command}${left} ${top}${end}`;
  }

  #paint(layer: string, d: string, { colour, width = 1.5, opacity = 1, dashed }: Style): void {
    const path = this.#layers.get(layer) ?? this.#canvas.appendChild(create('path'));
    this.#layers.set(layer, path);
    const stroke = {
      stroke: colour,
      'stroke-width': width,
      'stroke-opacity': opacity,
      'stroke-dasharray': dashed ? '4 4' : 'none',
    };
    const attributes = {
      d,
      fill: 'none',
      ...stroke,
      'stroke-linecap': 'round',
      'stroke-linejoin': 'round',
      'data-layer': layer,
    };
    for (const [name, value] of Object.entries(attributes)) path.setAttribute(name, String(value));
  }
}

export function ring(radius: number, fromNormal: (a: number, b: number) => Point): Point[] {
  const SIDES = 120;
  return Array.from({ length: SIDES + 1 }, (_, i) => {
    const angle = (2 * Math.PI * i) / SIDES;
    return fromNormal(radius * Math.cos(angle), radius * Math.sin(angle));
  });
}
