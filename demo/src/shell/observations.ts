// What the pages that read OIFITS share: the choice of data, the load report, and the data's plots.
import type { Prediction, Tally } from 'cobnut/interferometry';
import { dataPlot, type Measurements, uvPlot } from 'cobnut/plot';
import { perform } from '../engine/client.js';
import type { Loaded, Selection } from '../engine/observations.js';
import { Card } from './card.js';
import { find, table } from './dom.js';
import { count, figures, plural } from './format.js';
import { cautions, finding, findings } from './posterior.js';
import { watchSources } from './sources.js';
import { settings } from './tool.js';

const [report, coverage] = ['report', 'coverage'].map((id) => new Card(id));

export function selection(): Selection {
  const [from, to] = [settings.optional('from'), settings.optional('to')];
  const metres = (microns: number) => Number((microns / 1e6).toPrecision(12));
  return {
    target: settings.text('target') || undefined,
    insname: settings.text('instrument') || undefined,
    wavelengths: from === undefined && to === undefined ? undefined : [metres(from || 0.001), metres(to ?? 10_000)],
    bin: settings.optional('bin'),
    flipPhases: settings.flag('flip') || undefined,
  };
}

export function offerChoices(targets: string[], instruments: string[]): void {
  settings.offer('target', targets);
  settings.offer('instrument', instruments, 'All');
  // A list with nothing to choose from only takes up room.
  for (const [name, choices] of Object.entries({ target: targets, instrument: instruments })) {
    (find(`[name=${name}]`).parentElement as HTMLElement).hidden = choices.length < 2;
  }
  settings.save();
}

const FATES: Record<keyof Tally, string> = {
  total: 'In the files',
  flagged: 'Flagged',
  notFinite: 'Not a number',
  badError: 'With no usable error',
  badBaseline: 'With no usable baseline',
  outsideWavelengths: 'At other wavelengths',
  duplicated: 'Repeated',
  kept: 'Used',
};

export function showLoaded({ filenames, target, targets, measurements, nIndependent, report: tallies }: Loaded): void {
  const { wavel } = measurements;
  const [shortest, longest] = [Math.min, Math.max].map((pick) => figures(1e6 * wavel.reduce((a, b) => pick(a, b))));
  find<HTMLInputElement>('[name=from]').placeholder = shortest;
  find<HTMLInputElement>('[name=to]').placeholder = longest;
  const rows = (Object.keys(FATES) as (keyof Tally)[])
    .filter((fate) => tallies.vis[fate] + tallies.phi[fate] > 0)
    .map((fate) => [FATES[fate], count(tallies.vis[fate]), count(tallies.phi[fate])]);
  const some = (names: string[]) =>
    names.slice(0, 6).join(', ') + (names.length > 6 ? ` and ${names.length - 6} more` : '');
  const origin = filenames.length > 0 ? `${target}, from ${some(filenames)}.` : 'Simulated in this tab, with noise.';
  const band = shortest === longest ? shortest : `${shortest} to ${longest}`;
  report.show(
    rows.length > 0 && table('What was read', ['Data', 'V²', 'Closure phases'], rows),
    findings(
      finding('neutral', origin),
      finding('neutral', `${plural(nIndependent, 'independent measurement')} at ${band} µm.`),
      filenames.length > 0 && finding('neutral', `Instruments: ${some(tallies.instruments)}.`),
      targets.length > 1 &&
        finding(
          'warning',
          `The files hold ${targets.length} targets, and only ${target} is used. Choose another under Data.`,
        ),
      tallies.ignored.length > 0 && finding('neutral', `Not used: ${some(tallies.ignored)}.`),
      ...cautions(tallies.warnings),
    ),
  );
  coverage.draw((width) => uvPlot(measurements, { width }));
}

/** V² and closure phases, in the cards that are given for them. */
export function showData(
  cards: Record<'vis' | 'phi', Card>,
  data: Measurements,
  predictions?: Pick<Prediction, 'vis' | 'phi'>[],
): void {
  for (const observable of ['vis', 'phi'] as const) {
    if (data[observable].length > 0)
      cards[observable].draw((width) => dataPlot(data, { observable, predictions, width }));
  }
}

export function watchObservations(particular: string[], refit: () => void): void {
  watchSources({
    async accept(dropped) {
      await perform('checkObservations', dropped);
      return dropped;
    },
    particular: ['target', 'instrument', 'from', 'to', 'bin', 'flip', ...particular],
    refit,
  });
}
