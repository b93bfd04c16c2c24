import type { Values, Warning } from 'cobnut';
import { cornerPlot, orbitPlot, positionResidualPlot, velocityPlot } from 'cobnut/plot';
import { perform } from '../engine/client.js';
import { cardsNamed } from '../shell/card.js';
import { type Child, facts, table } from '../shell/dom.js';
import { count, figures, fixed, percent, withError } from '../shell/format.js';
import { fitFindings, headline, labelledTable, modeTable, rowsByName } from '../shell/modes.js';
import { source, typedPriors, watchSources } from '../shell/sources.js';
import { run, samplerSettings } from '../shell/tool.js';
import type { Solution } from './task.js';

const cards = cardsNamed(
  'verdict',
  'modes',
  'sky',
  'velocities',
  'residuals',
  'corner',
  'summary',
  'diagnostics',
  'report',
);

const LABELS: Record<string, string> = {
  period: 'Period (d)',
  ecc: 'Eccentricity',
  a_mas: 'a (mas)',
  inc: 'Inclination (°)',
  omega: 'ω (°)',
  Omega: 'Ω (°)',
  t_peri: 'Periastron (MJD)',
  K1: 'K₁ (km/s)',
  K2: 'K₂ (km/s)',
  gamma: 'γ (km/s)',
  jitter: 'Jitter (km/s)',
  parallax: 'Parallax (mas)',
  a_au: 'a (au)',
  mass1: 'M₁ (M☉)',
  mass2: 'M₂ (M☉)',
  massTotal: 'M₁ + M₂ (M☉)',
  massRatio: 'M₂ / M₁',
  positionScale: 'Position error scale',
};

const SYMBOLS = { ...LABELS, period: 'P (d)', ecc: 'e', inc: 'i (°)' };

let truth: Values | undefined;

function verdict(modes: Solution[], index: number): Child[] {
  const rows = rowsByName(modes[index].digest);
  const quoted = (name: string, label: string, unit = '') =>
    rows[name]?.sd ? { [label]: withError(rows[name]) + unit } : {};
  const hasMasses = !!rows.mass1 && !!rows.mass2;
  const { positions, velocities } = modes[index];
  const title =
    modes[0].weight < 0.99
      ? `${modes.length} orbits fit the data`
      : hasMasses
        ? 'One orbit fits, and gives both masses'
        : 'One orbit fits the data';
  const notes = [
    modes.length > 1 && `This is solution ${index + 1}, with probability ${percent(modes[index].weight)}.`,
    velocities.length === 0 &&
      'Positions alone cannot tell which half of the orbit is nearer, so Ω and ω may both be 180° out.',
    !positions && 'Velocities alone give no inclination, and so no masses.',
    positions && !rows.massTotal && 'Give a parallax under Priors to weigh the system.',
    hasMasses && 'The masses follow from Kepler’s third law.',
    truth && `The simulation had P = ${truth.period} d, e = ${truth.ecc} and i = ${truth.inc}°.`,
  ];
  return [
    headline(title, notes.filter(Boolean).join(' ')),
    facts({
      ...quoted('period', 'Period', ' d'),
      ...quoted('ecc', 'Eccentricity'),
      ...(hasMasses
        ? { ...quoted('mass1', 'Primary', ' M☉'), ...quoted('mass2', 'Secondary', ' M☉') }
        : {
            ...quoted('a_mas', 'Semi-major axis', ' mas'),
            ...quoted('massTotal', 'Total mass', ' M☉'),
            ...quoted('K1', 'K₁', ' km/s'),
          }),
      ...(rows.parallax ? quoted('parallax', 'Parallax', ' mas') : quoted('inc', 'Inclination', '°')),
    }),
  ];
}

function showMode(modes: Solution[], warnings: Warning[], index: number): void {
  const { tracks, curves, positions, velocities, digest, draws } = modes[index];
  cards.verdict.show(...verdict(modes, index));
  if (positions) {
    cards.sky.draw((width) => orbitPlot(tracks, { positions, width }));
    cards.residuals.root.classList.toggle('full', velocities.length === 0);
    cards.residuals.draw((width) => positionResidualPlot(positions, { width }));
  }
  if (velocities.length > 0) cards.velocities.draw((width) => velocityPlot(velocities, { curves, width }));
  const rows = rowsByName(digest);
  const wanted = rows.mass2
    ? ['period', 'ecc', 'inc', 'mass1', 'mass2']
    : ['period', 'ecc', 'a_mas', 'inc', 'omega', 'K1', 'K2'];
  const names = wanted.filter((name) => rows[name]?.sd).slice(0, 5);
  cards.corner.draw((width) => cornerPlot(draws, { names, labels: SYMBOLS, truth, width }));
  cards.summary.show(labelledTable(digest, LABELS));
  cards.diagnostics.show(fitFindings(warnings, modes, index));
}

function showOutcome(modes: Solution[], warnings: Warning[]): void {
  showMode(modes, warnings, 0);
  if (modes.length < 2) return;
  const angles = ['inc', 'omega', 'Omega'].filter((name) => name in modes[0].values);
  const columns: Record<string, (mode: Solution) => string> = {
    [LABELS.period]: ({ values }) => figures(values.period, 6),
    [LABELS.ecc]: ({ values }) => fixed(values.ecc, 3),
    ...Object.fromEntries(angles.map((name) => [LABELS[name], ({ values }: Solution) => fixed(values[name], 1)])),
  };
  cards.modes.show(modeTable(modes, columns, (index) => showMode(modes, warnings, index)));
}

/** New tables replace those of the same kind, so positions and velocities can be dropped one after the other. */
async function accept(dropped: File[], present: File[]): Promise<File[]> {
  const kinds = await perform('checkTables', [...dropped, ...present]);
  const isReplaced = (kind: boolean[]) =>
    kinds.slice(0, dropped.length).some((other) => other.some((has, i) => has && kind[i]));
  return [...present.filter((_, i) => !isReplaced(kinds[dropped.length + i])), ...dropped];
}

watchSources({
  accept,
  particular: [],
  refit: () =>
    run('orbit', () => ({ source: source(), priors: typedPriors(), sampler: samplerSettings() }), {
      loaded(tables, positions, simulated) {
        truth = simulated;
        const rows = tables.map((each) => [each.name, ...[each.positions, each.primary, each.secondary].map(count)]);
        cards.report.show(table('What was read', ['Table', 'Positions', 'RV₁', 'RV₂'], rows));
        if (positions) cards.sky.draw((width) => orbitPlot([], { positions, width }));
      },
      outcome: showOutcome,
    }),
});
