// An orbit on the sky, and in radial velocity.

import * as Plot from '@observablehq/plot';
import { refuse, show } from '../core/errors.js';
import { evenIndices } from '../core/numbers.js';
import { checked, listOf, record } from '../core/options.js';
import type { CartesianPositions, VelocitySeries } from '../interferometry/orbit/measurements.js';
import type { OrbitPrediction } from '../interferometry/orbit/predict.js';
import {
  COLOURS,
  DEFAULT_WIDTH,
  type FigureOptions,
  figure,
  figureRules,
  INK,
  type Panel,
  skyPanel,
} from './figure.js';
import { ellipse, extent, frame, legend, path, polyline, zeroLine } from './marks.js';

type Column = ArrayLike<number>;
type Track = Pick<OrbitPrediction, 'dra' | 'ddec'>;
const [BLUE, ORANGE] = COLOURS;
const MOST_POINTS = 3000;

/** Offsets as `skyOffsets` gives them, with what `predictOrbit` gives at their times. */
export interface PlottedPositions extends CartesianPositions<Column> {
  predicted?: Track;
}

/** Velocities, with what `predictOrbit` gives at their times. */
export interface PlottedVelocities extends VelocitySeries<Column> {
  predicted: OrbitPrediction;
}

export interface OrbitOptions extends FigureOptions {
  positions?: PlottedPositions;
}

const some = ({ length }: Column): number[] => evenIndices(length, MOST_POINTS);
const veil = (curves: number) => Math.max(0.25, Math.min(1, 3 / curves));

/** The companion's path about the primary for each of some draws, with the positions and their 1σ ellipses. */
export function orbitPlot(tracks: readonly Track[], options: OrbitOptions = {}): SVGSVGElement {
  const { width = DEFAULT_WIDTH, positions } = checked('orbitPlot', options, { ...figureRules, positions: record });
  if (!Array.isArray(tracks) || tracks.some((track) => !track?.dra || !track.ddec)) {
    refuse(`orbitPlot needs a list of predictions with dra and ddec, but got ${show(tracks)}`);
  }
  if (positions && !positions.dra) refuse('orbitPlot needs positions as offsets, which skyOffsets gives');
  const paths = tracks as Required<Track>[];
  // A few vast orbits, as a short arc allows, may run off the edge.
  const size = ({ dra, ddec }: Required<Track>) => Math.max(...extent([dra, ddec]).map(Math.abs));
  const framed = [...paths].sort((a, b) => size(a) - size(b)).slice(0, Math.ceil(0.75 * paths.length));
  const [east, north] = (['dra', 'ddec'] as const).map((axis) =>
    extent([[0], positions?.[axis] ?? [], ...framed.map((track) => track[axis])], 0.07),
  );
  const reach = Math.max(east[1] - east[0], north[1] - north[0]) / 2;
  const measured = ({ dra, ddec, dDra, dDdec, corr, predicted }: PlottedPositions) => [
    path({ colour: ORANGE, name: 'errors' }, (pen) => {
      for (const i of some(dra)) {
        const rho = corr?.[i] ?? 0;
        ellipse(pen, [dra[i], ddec[i]], [dDra[i], rho * dDdec[i]], [0, Math.sqrt(1 - rho * rho) * dDdec[i]]);
        if (predicted?.dra && predicted.ddec) pen.segment(dra[i], ddec[i], predicted.dra[i], predicted.ddec[i]);
      }
    }),
    path({ colour: ORANGE, width: 6, name: 'positions' }, (pen) => {
      for (const i of some(dra)) pen.dot(dra[i], ddec[i]);
    }),
  ];
  const key = [...(paths.length > 0 ? [['Posterior draws', BLUE]] : []), ...(positions ? [['Measured', ORANGE]] : [])];
  return figure('The orbit on the sky', width, [
    {
      ...skyPanel(width, reach, [(east[0] + east[1]) / 2, (north[0] + north[1]) / 2]),
      marks: [
        paths.map(({ dra, ddec }) =>
          path({ colour: BLUE, opacity: veil(paths.length), name: 'track' }, (pen) => polyline(pen, dra, ddec)),
        ),
        positions && measured(positions),
        Plot.dot([[0, 0]], { symbol: 'star', r: 6, fill: INK }),
        frame(),
        legend(key as [string, string][]),
      ],
    },
  ]);
}

/** A point with an error bar. */
interface Bar {
  x: number;
  y: number;
  error: number;
}

/** Data less model, with error bars. */
function residualPanel(groups: [colour: string, misses: Bar[]][], label: string): Pick<Panel, 'y' | 'marks'> {
  const [, reach] = extent(
    groups.map(([, misses]) => misses.map(({ y, error }) => Math.abs(y) + error)),
    0,
  );
  return {
    y: { domain: [-1.1 * reach, 1.1 * reach], label },
    marks: [zeroLine(), groups.map(([colour, misses]) => errorBars(colour, misses, 'residuals')), frame()],
  };
}

function errorBars(colour: string, points: Bar[], name: string): Plot.Markish {
  return [
    path({ colour, opacity: 0.6, name: 'errors' }, (pen) => {
      for (const { x, y, error } of points) pen.segment(x, y - error, x, y + error);
    }),
    path({ colour, width: 5, name }, (pen) => {
      for (const { x, y } of points) pen.dot(x, y);
    }),
  ];
}

/** The positions less the orbit, East and North, against time. */
export function positionResidualPlot(positions: PlottedPositions, options: FigureOptions = {}): SVGSVGElement {
  const { width = DEFAULT_WIDTH } = checked('positionResidualPlot', options, figureRules);
  const { dra, ddec } = positions?.predicted ?? {};
  if (!dra || !ddec || dra.length !== positions.dra?.length) {
    refuse('positionResidualPlot needs offsets, with what predictOrbit gives at their times as predicted');
  }
  const misses = (values: Column, errors: Column, model: Column): Bar[] =>
    some(values).map((i) => ({ x: positions.mjd[i], y: values[i] - model[i], error: errors[i] }));
  const x = { domain: extent([positions.mjd]), label: 'MJD' };
  const height = Math.max(100, Math.min(200, Math.round(0.42 * width)));
  const east = residualPanel([[ORANGE, misses(positions.dra, positions.dDra, dra)]], 'East (mas)');
  const north = residualPanel([[ORANGE, misses(positions.ddec, positions.dDdec, ddec)]], 'North (mas)');
  return figure('The residuals of the positions', width, [
    { ...east, height: height + 12, marginTop: 8, marginBottom: 4, x: { ...x, axis: null } },
    { ...north, height: height + 44, marginTop: 4, x },
  ]);
}

export interface VelocityPlotOptions extends FigureOptions {
  /** What `predictOrbit` gives through one period, for each of some draws. */
  curves?: readonly OrbitPrediction[];
}

/** Radial velocities against orbital phase, with the residuals below. */
export function velocityPlot(
  velocities: readonly PlottedVelocities[],
  options: VelocityPlotOptions = {},
): SVGSVGElement {
  const { width = DEFAULT_WIDTH, curves = [] } = checked('velocityPlot', options, {
    ...figureRules,
    curves: listOf(record),
  });
  const fieldOf = ({ star }: PlottedVelocities) => (star === 'secondary' ? 'rv2' : 'rv1');
  if (
    !Array.isArray(velocities) ||
    velocities.length === 0 ||
    velocities.some((each) => !each?.predicted?.[fieldOf(each)])
  ) {
    refuse('velocityPlot needs a list of velocities, each with what predictOrbit gives at its times as predicted');
  }
  const STARS = [
    ['rv1', 'Primary', BLUE],
    ['rv2', 'Secondary', ORANGE],
  ] as const;
  const stars = STARS.flatMap(([field, name, colour]) => {
    const series: PlottedVelocities[] = velocities.filter((each) => fieldOf(each) === field);
    const points = series.flatMap(({ rv, dRv, predicted }) =>
      some(rv).map((i) => ({
        x: predicted.phase[i],
        rv: rv[i],
        y: rv[i] - (predicted[field] as Column)[i],
        error: dRv[i],
      })),
    );
    const lines = curves.flatMap((curve) => (curve[field] ? [{ phase: curve.phase, rv: curve[field] }] : []));
    return points.length > 0 ? [{ name, colour, points, lines }] : [];
  });
  const x = { domain: [0, 1], label: 'Phase from periastron' };
  const shown = stars.flatMap(({ points, lines }) => [points.map((point) => point.rv), lines[0]?.rv ?? []]);
  return figure('Radial velocities against orbital phase', width, [
    {
      height: Math.max(200, Math.min(width - 130, 420)),
      marginBottom: 4,
      x: { ...x, axis: null },
      y: { domain: extent(shown, 0.07), label: 'Radial velocity (km/s)' },
      marks: [
        stars.map(({ colour, points, lines }) => [
          lines.map(({ phase, rv }) =>
            path({ colour, opacity: veil(lines.length), name: 'curve' }, (pen) => polyline(pen, phase, rv)),
          ),
          errorBars(
            colour,
            points.map((point) => ({ ...point, y: point.rv })),
            'velocities',
          ),
        ]),
        frame(),
        legend(stars.map(({ name, colour }) => [name, colour])),
      ],
    },
    {
      ...residualPanel(
        stars.map(({ colour, points }) => [colour, points]),
        'O − C (km/s)',
      ),
      height: 132,
      marginTop: 4,
      x,
    },
  ]);
}
