// Quantities against the step that made them.
import { refuse, show } from '../core/errors.js';
import { checked } from '../core/options.js';
import { drawsOf, type HasDraws } from '../results/draws.js';
import { chooseEntries, columnOf, type DrawsOptions, divergentDraws, drawsRules, unwrapper } from './columns.js';
import { ALARM, colourOf, DEFAULT_WIDTH, type FigureOptions, figure, figureRules, type Panel } from './figure.js';
import { extent, frame, legend, type Pen, path, quantiles } from './marks.js';

/** A long series keeps the extremes of each of `buckets` stretches, so that no excursion is lost. */
function drawSeries(pen: Pen, values: Float64Array, buckets: number): void {
  const size = Math.ceil(values.length / buckets);
  for (let first = 0; first < values.length; first += size) {
    let [lowest, highest] = [first, first];
    for (let i = first; i < Math.min(first + size, values.length); i++) {
      if (values[i] < values[lowest]) lowest = i;
      if (values[i] > values[highest]) highest = i;
    }
    for (const i of new Set([Math.min(lowest, highest), Math.max(lowest, highest)])) pen.line(i, values[i]);
  }
}

/** Each chain's draws in order, with a tick under each divergence. */
export function tracePlot(result: HasDraws, options: DrawsOptions = {}): SVGSVGElement {
  const { width = DEFAULT_WIDTH, ...choice } = checked('tracePlot', options, drawsRules);
  const draws = drawsOf('tracePlot', result);
  const entries = chooseEntries('tracePlot', draws, choice);
  const length = draws.count / draws.chains;
  const chains = Array.from({ length: draws.chains }, (_, chain) => chain);
  const divergent = divergentDraws(result).map((draw) => draw % length);
  const key = chains.slice(0, 4).map((chain) => [`chain ${chain + 1}`, colourOf(chain)] as const);
  const panels = entries.map((entry, row): Panel => {
    const raw = columnOf(draws, entry);
    const column = raw.map(unwrapper(entry.site, raw));
    const [low, high] = extent([column]);
    const [marginTop, marginBottom] = [row === 0 ? 24 : 4, row === entries.length - 1 ? 40 : 4];
    return {
      marginTop,
      marginBottom,
      marginLeft: 64,
      height: 72 + marginTop + marginBottom,
      x: { domain: [0, Math.max(1, length - 1)], label: 'Draw', axis: row === entries.length - 1 ? 'bottom' : null },
      y: { domain: [low, high], label: entry.label, ticks: 2 },
      marks: [
        chains.map((chain) =>
          path({ colour: colourOf(chain), width: 0.7, opacity: 0.7, name: 'chain' }, (pen) =>
            drawSeries(pen, column.subarray(chain * length, (chain + 1) * length), width / 2),
          ),
        ),
        path({ colour: ALARM, name: 'divergences' }, (pen) => {
          for (const draw of divergent) pen.segment(draw, low, draw, low + (high - low) / 8);
        }),
        frame(),
        row === 0 ? legend(divergent.length > 0 ? [...key, ['divergent', ALARM]] : key) : null,
      ],
    };
  });
  return figure(`Trace of ${entries.map((entry) => entry.label).join(', ')}`, width, panels);
}

export interface HasLosses {
  losses: ArrayLike<number>;
}

/** A centred running mean over a fiftieth of the series. */
function smoothed(values: Float64Array): Float64Array {
  const reach = Math.ceil(values.length / 100);
  const [sums, counts] = [new Float64Array(values.length + 1), new Float64Array(values.length + 1)];
  values.forEach((value, i) => {
    sums[i + 1] = sums[i] + (Number.isFinite(value) ? value : 0);
    counts[i + 1] = counts[i] + Number(Number.isFinite(value));
  });
  return values.map((_, i) => {
    const [from, to] = [Math.max(0, i - reach), Math.min(values.length, i + reach + 1)];
    return (sums[to] - sums[from]) / (counts[to] - counts[from]);
  });
}

/** The ELBO at each step of a variational fit, or of several by name, with its running mean. */
export function elboPlot(
  result: HasLosses | Readonly<Record<string, HasLosses>>,
  options: FigureOptions = {},
): SVGSVGElement {
  const { width = DEFAULT_WIDTH } = checked('elboPlot', options, figureRules);
  const isOne = typeof (result as HasLosses | undefined)?.losses?.length === 'number';
  const named = Object.entries(isOne ? { '': result } : (result ?? {})) as [string, HasLosses][];
  if (named.length === 0 || named.some(([, each]) => !each?.losses)) {
    refuse(`elboPlot needs a variational fit, or several by name, but got ${show(result)}`);
  }
  const series = named.map(([, { losses }]) => new Float64Array(losses).map((loss) => -loss));
  const means = series.map(smoothed);
  // The first steps can be far below the rest, and would flatten them.
  const shown = [
    ...series.map((each) => quantiles(each, [0.1, 0.9])),
    ...means.map((each) => quantiles(each, [0.02, 1])),
  ];
  const line = (values: Float64Array, i: number, thickness: number, opacity: number) =>
    path({ colour: colourOf(i), width: thickness, opacity, name: 'elbo' }, (pen) => drawSeries(pen, values, width / 2));
  return figure('The evidence lower bound at each step', width, [
    {
      height: Math.max(200, Math.round(0.4 * width)),
      x: { domain: [0, Math.max(1, ...series.map((each) => each.length))], label: 'Step' },
      y: { domain: extent(shown, 0.1), label: 'ELBO' },
      marks: [
        series.map((values, i) => line(values, i, 0.6, 0.25 / Math.sqrt(series.length))),
        means.map((values, i) => line(values, i, 1.8, 1)),
        frame(),
        isOne ? null : legend(named.map(([name], i) => [name, colourOf(i)])),
      ],
    },
  ]);
}
