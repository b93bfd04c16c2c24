import type { Trace, Values } from 'cobnut';
import type { LimitOptions, Prediction } from 'cobnut/interferometry';
import { contrastPlot, cornerPlot, type Measurements, searchMapPlot } from 'cobnut/plot';
import { cardsNamed } from '../shell/card.js';
import { find } from '../shell/dom.js';
import { figures, fixed } from '../shell/format.js';
import { fitFindings, labelledTable, modeTable } from '../shell/modes.js';
import { offerChoices, selection, showData, showLoaded, watchObservations } from '../shell/observations.js';
import { cautions, findings } from '../shell/posterior.js';
import { showPriors, source, typedPriors } from '../shell/sources.js';
import { run, samplerSettings, settings } from '../shell/tool.js';
import { comparisonTable, LABELS, plotted, STAR_LABELS, SYMBOLS, verdict } from './report.js';
import type { Outcome } from './task.js';

const cards = cardsNamed(
  'verdict',
  'search',
  'modes',
  'corner',
  'vis',
  'phi',
  'summary',
  'diagnostics',
  'contrast',
  'methods',
  'estimates',
);

const CORNER_CAPTION = find('#corner > p').textContent;

/** The result on the page, which arrives in parts. */
let shown: {
  target?: string;
  truth?: Values;
  outcome?: Outcome;
  mode: number;
  fitted?: { data: Measurements; byMode: Pick<Prediction, 'vis' | 'phi'>[][] };
} = { mode: 0 };

function showCorner(draws: { trace: Trace }): void {
  const { truth, outcome } = shown;
  find('#corner > p').textContent =
    outcome?.detected === false
      ? 'With no detection, this only shows where the noise lets a companion hide.'
      : CORNER_CAPTION;
  cards.corner.draw((width) => cornerPlot(draws, { names: plotted(draws.trace), labels: SYMBOLS, truth, width }));
}

function showMode(mode: number): void {
  const { outcome, fitted, target, truth } = shown;
  if (!outcome) return;
  shown.mode = mode;
  cards.verdict.show(...verdict(outcome, mode, target, truth));
  showCorner(outcome.modes[mode].draws);
  cards.summary.show(labelledTable(outcome.modes[mode].digest, outcome.detected ? LABELS : STAR_LABELS));
  // With no companion the chains wander over the noise, and how well they mix is beside the point.
  cards.diagnostics.show(
    outcome.detected ? fitFindings(outcome.warnings, outcome.modes, mode) : findings(...cautions(outcome.warnings)),
  );
  if (fitted) showData(cards, fitted.data, fitted.byMode[mode]);
}

function showOutcome(outcome: Outcome): void {
  shown.outcome = outcome;
  showMode(0);
  cards.search.draw((width) =>
    searchMapPlot({ map: outcome.map, modes: outcome.detected ? outcome.modes : [] }, { width }),
  );
  if (outcome.detected && outcome.modes.length > 1) {
    const columns: Record<string, (mode: Outcome['modes'][number]) => string> = {
      'Separation (mas)': (mode) => figures(mode.sep, 4),
      'Position angle (°)': (mode) => fixed(mode.pa, 1),
      'Flux ratio': (mode) => figures(mode.flux),
    };
    cards.modes.show(modeTable(outcome.modes, columns, showMode));
  } else cards.modes.dropIfStale();
  showPriors(outcome.priors);
  find<HTMLInputElement>('[name=maxSep]').placeholder = figures(outcome.maxSep).replace(',', '');
}

const input = () => ({
  source: source(),
  selection: selection(),
  priors: typedPriors(),
  field: {
    maxSep: settings.optional('maxSep'),
    smearing: settings.flag('smearing') ? undefined : false,
    systematics: settings.flag('systematics') ? undefined : false,
  },
  likelihood: settings.text('likelihood') as 'auto' | 'normal' | 'heavy',
  sampler: samplerSettings(),
  limits: { sigma: settings.number('sigma'), method: settings.text('method') as LimitOptions['method'] },
});

watchObservations(['maxSep'], () =>
  run('binary', input, {
    choices: offerChoices,
    loaded(loaded, truth) {
      shown = { target: loaded.filenames.length > 0 ? loaded.target : undefined, truth, mode: 0 };
      showLoaded(loaded);
      showData(cards, loaded.measurements);
    },
    map: (map) => cards.search.draw((width) => searchMapPlot({ map }, { width })),
    draws: showCorner,
    outcome: showOutcome,
    predictions(data, byMode) {
      shown.fitted = { data, byMode };
      showData(cards, data, byMode[shown.mode]);
    },
    limits: (limits) => cards.contrast.draw((width) => contrastPlot(limits, { width })),
    comparison(comparison) {
      const [best] = (shown.outcome as Outcome).modes;
      if ('message' in comparison) return cards.estimates.show(findings(...cautions([comparison])));
      const results = {
        NUTS: best.draws,
        Laplace: { samples: comparison.laplace },
        Flow: { samples: comparison.flow },
      };
      cards.methods.draw((width) => cornerPlot(results, { names: ['dra', 'ddec', 'flux'], labels: SYMBOLS, width }));
      cards.estimates.show(...comparisonTable(best, comparison));
    },
  }),
);
