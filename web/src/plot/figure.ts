// What every figure shares: one SVG element with no style sheet, whose text and axes take the page's colour.
import * as Plot from '@observablehq/plot';
import { number, type Rules } from '../core/options.js';

export interface FigureOptions {
  /** In pixels; 640 by default. The figure shrinks to fit a narrower container. */
  width?: number;
}

export const figureRules: Rules<FigureOptions> = {
  width: number('from 120 to 10000 pixels', (width) => width >= 120 && width <= 10_000),
};

export const DEFAULT_WIDTH = 640;
export const INK = 'currentColor';
/** Legible on white and on black. */
export const COLOURS = ['#3b7dd8', '#e07b24', '#2f9e77', '#a463d1', '#b8962e', '#3aa6b9'];
export const ALARM = '#e0405a';
export const colourOf = (index: number): string => COLOURS[index % COLOURS.length];

const EAST = 'Δα, East (mas)';
const NORTH = 'Δδ, North (mas)';
const MARGINS = { marginTop: 24, marginRight: 14, marginBottom: 40, marginLeft: 56 };
const AXIS = { labelAnchor: 'center', labelArrow: 'none', tickSize: 4 } as const;

export function svgElement<Name extends keyof SVGElementTagNameMap>(
  name: Name,
  attributes: Record<string, string | number> = {},
  ...children: (Node | string)[]
): SVGElementTagNameMap[Name] {
  const element = document.createElementNS('http://www.w3.org/2000/svg', name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.append(...children);
  return element;
}

export type Panel = Plot.PlotOptions & { height: number };

/** Panels one above another. `description` is what a screen reader says. */
export function figure(description: string, width: number, panels: Panel[]): SVGSVGElement {
  let height = 0;
  const groups = panels.map((panel) => {
    const plot = Plot.plot({
      ...MARGINS,
      width,
      ...panel,
      x: { ...AXIS, ticks: Math.max(3, width / 100), tickFormat: tickLabel, ...panel.x },
      y: { ...AXIS, ticks: Math.max(3, panel.height / 60), tickFormat: tickLabel, ...panel.y },
    });
    plot.querySelector('style')?.remove();
    // ARIA forbids labels on plain groups, and the figure is announced as one picture.
    for (const mark of plot.querySelectorAll('[aria-label]')) {
      mark.setAttribute('data-mark', mark.getAttribute('aria-label') ?? '');
      mark.removeAttribute('aria-label');
    }
    const group = svgElement('g', { transform: `translate(0,${height})` }, ...plot.children);
    height += panel.height;
    return group;
  });
  const text = { fill: INK, 'font-size': 11, 'text-anchor': 'middle' };
  const size = { width, height, viewBox: `0 0 ${width} ${height}` };
  const svg = svgElement('svg', { ...size, ...text, role: 'img', 'aria-label': description }, ...groups);
  Object.assign(svg.style, { display: 'block', maxWidth: '100%', height: 'auto' });
  return svg;
}

/** A square of sky out to `reach` from `centre`, with North up and East left. */
export function skyPanel(width: number, reach: number, centre = [0, 0]): Panel {
  const { marginTop, marginRight, marginBottom, marginLeft } = MARGINS;
  const ticks = Math.max(3, width / 80);
  return {
    height: width - marginLeft - marginRight + marginTop + marginBottom,
    x: { domain: [centre[0] + reach, centre[0] - reach], label: EAST, ticks },
    y: { domain: [centre[1] - reach, centre[1] + reach], label: NORTH, ticks },
  };
}

/** With no thousands separator, which would be noise in a date, and with a true minus sign. */
export function tickLabel(value: number): string {
  const tidy = Number(value.toPrecision(12));
  const size = Math.abs(tidy);
  const isLong = size > 0 && (size < 1e-4 || size >= 1e7) && tidy.toExponential().length < String(tidy).length;
  return (isLong ? tidy.toExponential().replace('+', '') : String(tidy)).replaceAll('-', '−');
}

/** A standalone SVG file of a figure, in black on white. */
export function toSVG(svg: SVGSVGElement): string {
  const copy = svg.cloneNode(true) as SVGSVGElement;
  copy.removeAttribute('style');
  copy.setAttribute('color', 'black');
  copy.setAttribute('font-family', 'Helvetica, Arial, sans-serif');
  copy.prepend(svgElement('rect', { width: '100%', height: '100%', fill: 'white' }));
  // Names from files may hold control characters, which XML cannot.
  const text = new XMLSerializer()
    .serializeToString(copy)
    .replace(/[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, '\ufffd');
  return `<?xml version="1.0" encoding="UTF-8"?>\n${text}\n`;
}
