// Maps of the sky, with North up and East left, and the limits that a search sets.
import * as Plot from '@observablehq/plot';
import { refuse, show } from '../core/errors.js';
import { checked, oneOf, positive, text } from '../core/options.js';
import { COLOURS, DEFAULT_WIDTH, type FigureOptions, figure, figureRules, skyPanel, tickLabel } from './figure.js';
import { ellipse, extent, frame, legend, path } from './marks.js';
import { brief, raster, STRETCHES } from './raster.js';

/** A square of pixels about the origin, row by row, with row 0 North and column 0 East. */
export interface Pixels {
  values: ArrayLike<number>;
  npix: number;
  /** In mas. */
  pixelScale: number;
}

interface Offset {
  dra: number;
  ddec: number;
}

/** Half the width of the picture, in mas. */
function reachOf(owner: string, pixels: Pixels): number {
  if (!(pixels?.pixelScale > 0) || pixels.values?.length !== pixels.npix ** 2) {
    refuse(`${owner} needs a pixelScale and npix × npix values, but the values are ${show(pixels?.values)}`);
  }
  return (pixels.npix * pixels.pixelScale) / 2;
}

const star = () => Plot.dot([[0, 0]], { symbol: 'star', r: 4.5, fill: 'white', stroke: 'black', strokeWidth: 0.7 });

/** How much a companion at each position improves the fit, with the modes (or else the candidates) numbered. */
export function searchMapPlot(
  search: { map: Pixels; modes?: readonly Offset[]; candidates?: readonly Offset[] },
  options: FigureOptions = {},
): SVGSVGElement {
  const { width = DEFAULT_WIDTH } = checked('searchMapPlot', options, figureRules);
  const panel = skyPanel(width, reachOf('searchMapPlot', search?.map));
  const { values, npix } = search.map;
  const most = Math.max(extent([values], 0)[1], 1e-3);
  const peaks = (search.modes ?? search.candidates ?? []).slice(0, 8);
  const at = { x: 'dra', y: 'ddec' };
  return figure('The gain in χ² from a companion at each position', width, [
    {
      ...panel,
      marks: [
        raster(values, npix, { scheme: 'viridis', stretch: 'sqrt', max: most, label: 'Δχ²' }),
        star(),
        Plot.dot(peaks, { ...at, r: 9, stroke: 'black', strokeWidth: 3, strokeOpacity: 0.5 }),
        Plot.dot(peaks, { ...at, r: 9, stroke: 'white', strokeWidth: 1.4 }),
        Plot.text(peaks, {
          ...at,
          text: (_, i) => `${i + 1}`,
          dx: 14,
          dy: -11,
          fill: 'white',
          stroke: 'black',
          strokeWidth: 2.5,
          fontWeight: 'bold',
          fontSize: 12,
        }),
        frame(),
      ],
    },
  ]);
}

export interface Limits {
  curve: Record<'sep' | 'flux' | 'q16' | 'q84', readonly number[]>;
  sigma: number;
  removed?: { sep: number; flux: number } | null;
}

/** The faintest companion that would have been seen at each separation, and any that was. Fainter is lower. */
export function contrastPlot(limits: Limits, options: FigureOptions = {}): SVGSVGElement {
  const { width = DEFAULT_WIDTH } = checked('contrastPlot', options, figureRules);
  if (!limits?.curve?.sep?.length) refuse(`contrastPlot needs what contrastLimits returns, but got ${show(limits)}`);
  const magnitudes = (flux: number) => -2.5 * Math.log10(flux);
  const { sep } = limits.curve;
  const [median, faint, bright] = [limits.curve.flux, limits.curve.q16, limits.curve.q84].map((each) =>
    each.map(magnitudes),
  );
  const found = limits.removed ? [[limits.removed.sep, magnitudes(limits.removed.flux)]] : [];
  const [blue, orange] = COLOURS;
  const key: [string, string][] = [[`${limits.sigma}σ limit`, blue]];
  if (found.length > 0) key.push(['Companion', orange]);
  return figure(`The ${limits.sigma}σ contrast limit against separation`, width, [
    {
      height: Math.min(width + 2, 320),
      x: { domain: [0, extent([sep, found.map(([x]) => x)])[1]], label: 'Separation (mas)' },
      y: {
        domain: extent([faint, bright, found.map(([, y]) => y)], 0.1).reverse(),
        label: 'Contrast (mag)',
        grid: true,
      },
      marks: [
        path({ width: 0, fill: blue, fillOpacity: 0.2, name: 'spread' }, (pen) => {
          for (let i = 0; i < sep.length; i++) pen.line(sep[i], bright[i]);
          for (let i = sep.length - 1; i >= 0; i--) pen.line(sep[i], faint[i]);
        }),
        path({ colour: blue, width: 2, name: 'limit' }, (pen) => {
          for (let i = 0; i < sep.length; i++) pen.line(sep[i], median[i]);
        }),
        Plot.dot(found, { symbol: 'star', r: 6, fill: orange }),
        frame(),
        legend(key),
      ],
    },
  ]);
}

/** What `fitImage` returns, whose `mean` is shown, or any pixels. */
export type SkyPicture = (Pixels | (Omit<Pixels, 'values'> & { mean: Pixels['values'] })) & {
  /** Full widths at half maximum in mas, and the position angle in degrees. */
  beam?: { major: number; minor: number; pa: number };
  /** If above 0, the central star is marked. */
  starFraction?: number;
};

export interface SkyImageOptions extends FigureOptions {
  /** `'linear'` by default. */
  stretch?: 'linear' | 'sqrt' | 'log';
  /** The value that gets the brightest colour; the largest by default. */
  max?: number;
  /** Of the colour bar. */
  label?: string;
}

/** An image, with its beam, a scale bar and a compass. */
export function skyImagePlot(image: SkyPicture, options: SkyImageOptions = {}): SVGSVGElement {
  const rules = { ...figureRules, stretch: oneOf(...Object.keys(STRETCHES)), max: positive, label: text };
  const {
    width = DEFAULT_WIDTH,
    stretch = 'linear',
    max,
    label = 'Flux per pixel',
  } = checked('skyImagePlot', options, rules);
  const pixels = { ...image, values: (image as Pixels)?.values ?? (image as { mean?: Pixels['values'] })?.mean };
  const reach = reachOf('skyImagePlot', pixels);
  const most = max ?? extent([pixels.values], 0)[1];
  const { beam, starFraction = 0 } = image;
  const decade = 10 ** Math.floor(Math.log10(reach / 2));
  const bar = decade * ([5, 2].find((multiple) => multiple * decade <= reach / 2) ?? 1);
  const [edge, arm] = [0.9 * reach, 0.16 * reach];
  const notes = [
    [bar / 2 - edge, 0.07 * reach - edge, `${tickLabel(bar)} mas`],
    [-edge, edge, 'N'],
    [1.35 * arm - edge, edge - 1.4 * arm, 'E'],
  ];
  return figure(`${label} on the sky, ${brief(2 * reach)} mas across`, width, [
    {
      ...skyPanel(width, reach),
      marks: [
        raster(pixels.values, pixels.npix, { scheme: 'inferno', stretch, max: most, label }),
        path({ colour: 'white', width: 1.2, name: 'scale' }, (pen) => {
          pen.segment(-edge, -edge, bar - edge, -edge);
          pen.segment(-edge, edge - 0.4 * arm, -edge, edge - 1.4 * arm);
          pen.line(arm - edge, edge - 1.4 * arm);
        }),
        Plot.text(notes, { x: '0', y: '1', text: '2', fill: 'white' }),
        beam &&
          path({ colour: 'white', fill: 'white', fillOpacity: 0.25, name: 'beam' }, (pen) => {
            const [sin, cos] = [Math.sin((beam.pa * Math.PI) / 180), Math.cos((beam.pa * Math.PI) / 180)];
            const [long, short] = [beam.major / 2, beam.minor / 2];
            ellipse(pen, [edge - long, long - edge], [long * sin, long * cos], [short * cos, -short * sin]);
          }),
        starFraction > 0 ? star() : null,
      ],
    },
  ]);
}
