// Interferometric data: where they lie in the uv plane, and how a model passes through them.

import type * as Plot from '@observablehq/plot';
import { refuse, show } from '../core/errors.js';
import { evenIndices, mean } from '../core/numbers.js';
import { checked, listOf, oneOf, record } from '../core/options.js';
import type { OIData } from '../interferometry/data.js';
import type { Prediction } from '../interferometry/evaluate.js';
import { COLOURS, DEFAULT_WIDTH, type FigureOptions, figure, figureRules, type Panel, skyPanel } from './figure.js';
import { colourBar, extent, frame, type Pen, path, quantiles, type Range, type Stroke, zeroLine } from './marks.js';

export type Coverage = Pick<OIData, 'u' | 'v' | 'wavel'>;
export type Measurements = Coverage & Pick<OIData, 'vis' | 'dVis' | 'phi' | 'dPhi' | 'triangles'>;

const MOST_POINTS = 2500;
const MOST_MODEL_POINTS = 8000;
/** From blue to red, all equally legible on white and on black. */
const SPECTRUM = ['#4a6fe0', '#2f9bd0', '#2fa68a', '#7fa832', '#d1a01f', '#e57722', '#e0405a'];
const DEGREES = 180 / Math.PI;

function requireCoverage(owner: string, data: Coverage): void {
  if (!data?.u?.length || !data.v || !data.wavel) refuse(`${owner} needs interferometric data, but got ${show(data)}`);
}

/** The indices to draw, evenly spread, and a note for the axis if they are not all. */
function thinned(count: number): { indices: number[]; note: string } {
  const indices = evenIndices(count, MOST_POINTS);
  return { indices, note: indices.length < count ? `; ${indices.length} of ${count} points` : '' };
}

/** Draws things in the colour of their wavelength. */
function byWavelength({ wavel }: Coverage) {
  const [shortest, longest] = extent([wavel], 0);
  const isGrey = wavel.every((each) => each === wavel[0]);
  const colours = isGrey ? [COLOURS[0]] : SPECTRUM;
  const shade = (sample: number) =>
    Math.min(colours.length - 1, Math.floor((colours.length * (wavel[sample] - shortest)) / (longest - shortest)));
  const microns = (metres: number) => (1e6 * metres).toPrecision(3);
  return {
    key: isGrey ? null : colourBar(colours, microns(shortest), `${microns(longest)} µm`, ''),
    marks: <Point extends { sample: number }>(style: Stroke, points: Point[], draw: (pen: Pen, point: Point) => void) =>
      colours.map((colour, i) =>
        path({ ...style, colour }, (pen) => {
          for (const point of points) if (shade(point.sample) === i) draw(pen, point);
        }),
      ),
  };
}

/** The spatial frequencies that were measured, with their mirror images. */
export function uvPlot(data: Coverage, options: FigureOptions = {}): SVGSVGElement {
  const { width = DEFAULT_WIDTH } = checked('uvPlot', options, figureRules);
  requireCoverage('uvPlot', data);
  const { indices, note } = thinned(data.u.length);
  const points = indices.map((sample) => {
    const perMetre = 1e-6 / data.wavel[sample];
    return { sample, u: data.u[sample] * perMetre, v: data.v[sample] * perMetre };
  });
  const panel = skyPanel(width, 1.08 * Math.max(...points.flatMap(({ u, v }) => [Math.abs(u), Math.abs(v)])) || 1);
  const colouring = byWavelength(data);
  const dots = colouring.marks({ width: points.length > 200 ? 3 : 5, name: 'samples' }, points, (pen, { u, v }) => {
    pen.dot(u, v);
    pen.dot(-u, -v);
  });
  return figure(`The uv coverage of ${data.u.length} samples`, width, [
    {
      ...panel,
      x: { ...panel.x, label: `u, East (Mλ)${note}`, grid: true },
      y: { ...panel.y, label: 'v, North (Mλ)', grid: true },
      marks: [dots, frame(), colouring.key],
    },
  ]);
}

export interface DataOptions extends FigureOptions {
  /** V², by default, or closure phases. */
  observable?: 'vis' | 'phi';
  /** What `predict` gives for some posterior draws. Residuals are from their mean. */
  predictions?: readonly Pick<Prediction, 'vis' | 'phi'>[];
}

/** The same phase in degrees, within half a turn of `centre`. */
const near = (phase: number, centre: number) => phase - 360 * Math.round((phase - centre) / 360);

function pointsOf(
  data: Measurements,
  isPhase: boolean,
  indices: number[],
  predictions: DataOptions['predictions'] = [],
) {
  const frequency = (sample: number) => (1e-6 * Math.hypot(data.u[sample], data.v[sample])) / data.wavel[sample];
  return indices.map((i) => {
    const legs = isPhase ? data.triangles[i] : [i];
    const value = isPhase ? near(DEGREES * data.phi[i], 0) : data.vis[i];
    const error = isPhase ? DEGREES * data.dPhi[i] : data.dVis[i];
    const models = predictions.map(({ vis, phi }) => (isPhase ? near(DEGREES * phi[i], 0) : vis[i]));
    const misses = models.map((model) => (isPhase ? near(value - model, 0) : value - model));
    return {
      sample: legs[0],
      /** The same for the channels of one baseline or triangle. */
      track: legs.map((leg) => `${data.u[leg]} ${data.v[leg]}`).join(),
      x: Math.max(...legs.map(frequency)),
      value,
      error,
      models,
      residual: mean(misses) / error,
    };
  });
}

/** The channels of a baseline are joined, unless the lines would be many, short and hide the data. */
function modelMarks(points: ReturnType<typeof pointsOf>, draws: number): Plot.Markish {
  const tracks = points.filter((point, i) => point.track !== points[i - 1]?.track).length;
  const hasLines = tracks < points.length && (tracks <= 60 || points.length >= 8 * tracks);
  const count = Math.min(draws, Math.floor(MOST_MODEL_POINTS / points.length));
  const style = { width: hasLines ? 0.8 : tracks > 60 ? 1.8 : 3.5, opacity: Math.max(0.2, 1 / count), name: 'model' };
  return Array.from({ length: count }, (_, draw) =>
    path(style, (pen) => {
      points.forEach(({ x, models, track }, i) => {
        const last = points[i - 1];
        if (hasLines && track === last?.track && Math.abs(models[draw] - last.models[draw]) < 180)
          pen.line(x, models[draw]);
        else pen.dot(x, models[draw]);
      });
    }),
  );
}

/** V² or closure phases against spatial frequency, with a line for each prediction and the residuals below. */
export function dataPlot(data: Measurements, options: DataOptions = {}): SVGSVGElement {
  const rules = { ...figureRules, observable: oneOf('vis', 'phi'), predictions: listOf(record) };
  const { width = DEFAULT_WIDTH, observable = 'vis', predictions = [] } = checked('dataPlot', options, rules);
  requireCoverage('dataPlot', data);
  const isPhase = observable === 'phi';
  const what = isPhase ? 'closure phases' : 'squared visibilities';
  const count = data[observable]?.length || refuse(`dataPlot: the data have no ${what}`);
  const odd = predictions.find((prediction) => prediction[observable]?.length !== count);
  if (odd) refuse(`dataPlot: the data have ${count} ${what}, but a prediction has ${odd[observable]?.length ?? 0}`);

  const { indices, note } = thinned(count);
  const points = pointsOf(data, isPhase, indices, predictions);
  const colouring = byWavelength(data);
  const size = points.length > 200 ? 3 : 5;
  const x: Plot.ScaleOptions = {
    domain: extent([points.map((point) => point.x)]),
    label: `${isPhase ? 'Longest baseline' : 'Baseline'} (Mλ)${note}`,
  };
  // A few wild points or huge error bars should not squash the others.
  const [typical] = quantiles(
    points.map((point) => point.error),
    [0.5],
  );
  const [low, high] = quantiles(
    points.map((point) => point.value),
    [0.002, 0.998],
  );
  const domain: Range = extent([[low - typical, high + typical], points.map((point) => point.models[0])]);
  const hasModel = predictions.length > 0;
  const panels: Panel[] = [
    {
      height: Math.max(190, Math.round(0.5 * width)) + (hasModel ? 0 : 122),
      ...(hasModel && { marginBottom: 4 }),
      x: { ...x, axis: hasModel ? null : 'bottom' },
      y: { domain, label: isPhase ? 'Closure phase (°)' : 'V²' },
      marks: [
        colouring.marks({ opacity: 0.35, name: 'errors' }, points, (pen, { x, value, error }) =>
          pen.segment(x, value - error, x, value + error),
        ),
        colouring.marks({ width: size, opacity: 0.9, name: 'data' }, points, (pen, { x, value }) => pen.dot(x, value)),
        modelMarks(points, predictions.length),
        frame(),
        colouring.key,
      ],
    },
  ];
  if (hasModel) {
    const reach = 1.1 * Math.max(3, ...points.map((point) => Math.abs(point.residual)).filter(Number.isFinite));
    panels.push({
      height: 122,
      marginTop: 4,
      x,
      y: { domain: [-reach, reach], label: 'Residual (σ)' },
      marks: [
        zeroLine(),
        colouring.marks({ width: size - 0.5, opacity: 0.8, name: 'residuals' }, points, (pen, { x, residual }) =>
          pen.dot(x, residual),
        ),
        frame(),
      ],
    });
  }
  return figure(`${count} ${what}${hasModel ? ', with the model and its residuals' : ''}`, width, panels);
}
