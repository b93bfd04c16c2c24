import type { Beam, ImageOptions } from 'cobnut/interferometry';
import { type Pixels, type SkyImageOptions, type SkyPicture, skyImagePlot } from 'cobnut/plot';
import { type Card, cardsNamed } from '../shell/card.js';
import { facts, find } from '../shell/dom.js';
import { count, figures, fixed } from '../shell/format.js';
import { forObservers, headline } from '../shell/modes.js';
import { offerChoices, selection, showLoaded, watchObservations } from '../shell/observations.js';
import { cautions, finding, findings } from '../shell/posterior.js';
import { source } from '../shell/sources.js';
import { run, samplerSettings, settings } from '../shell/tool.js';
import type { Outcome } from './task.js';

const FRAME_MILLISECONDS = 160;
const cards = cardsNamed('verdict', 'mean', 'truth', 'film', 'sd', 'diagnostics');
const playButton = find('#film .play');
const scrubber = find<HTMLInputElement>('#film input');

let beam: Beam | undefined;
let target: string | undefined;
let outcome: Outcome | undefined;
let timer: ReturnType<typeof setInterval> | undefined;

/** The stretch is read whenever the picture is drawn. */
function showImage(card: Card, picture: SkyPicture, options: SkyImageOptions = {}): void {
  card.draw((width) => skyImagePlot(picture, { stretch: settings.text('stretch') as 'linear', width, ...options }));
}

const largest = (values: Float64Array) => values.reduce((a, b) => Math.max(a, b));

function showFrame(): void {
  if (!outcome) return;
  const index = Number(scrubber.value);
  const values = outcome.draws[index];
  showImage(
    cards.film,
    { ...outcome, values, beam },
    { max: 1.15 * largest(outcome.mean), label: `Draw ${index + 1} of ${outcome.draws.length}` },
  );
}

function setPlaying(playing: boolean): void {
  clearInterval(timer);
  const advance = () => {
    scrubber.value = String((Number(scrubber.value) + 1) % (Number(scrubber.max) + 1));
    showFrame();
  };
  timer = playing ? setInterval(advance, FRAME_MILLISECONDS) : undefined;
  playButton.textContent = playing ? 'Pause' : 'Play';
}

function showOutcome(result: Outcome, truth: Pixels | undefined): void {
  outcome = result;
  const { npix, pixelScale, chi2Red, starFraction, warnings, chains } = result;
  const quality =
    chi2Red < 1.5 ? 'fits the data' : chi2Red < 3 ? 'fits the data roughly' : 'does not fit the data well';
  const star =
    starFraction > 0
      ? 'The central star is fitted separately, and is only marked in the pictures.'
      : 'No central star was fitted.';
  cards.verdict.show(
    headline(
      `${target ? `${target}: the` : 'The'} image ${quality}`,
      `${star} Trust the features that stay put from draw to draw.`,
    ),
    facts({
      'Reduced χ²': fixed(chi2Red, 2),
      Pixels: `${npix} × ${npix}, of ${figures(pixelScale)} mas`,
      ...(beam && { Beam: `${figures(beam.major)} × ${figures(beam.minor)} mas` }),
      ...(starFraction > 0 && { 'Light in the star': `${fixed(100 * starFraction, 1)}%` }),
    }),
  );
  find('#mean h2').textContent = 'Posterior mean';
  showImage(cards.mean, { ...result, beam });
  showImage(cards.sd, { ...result, values: result.sd, beam }, { label: 'sd per pixel' });
  if (truth) showImage(cards.truth, { ...truth, starFraction });
  const prior = finding(
    'neutral',
    `The prior lets ln brightness vary by σ = ${figures(result.sigma, 2)} over lengths of ${figures(result.length, 2)} mas.`,
  );
  const hasMixed = chains && result.draws.length > 0 && warnings.every(({ code }) => code !== 'poor-mixing');
  cards.diagnostics.show(
    findings(
      ...cautions(forObservers(warnings)),
      hasMixed && finding('good', 'The chains agree on the pixels that hold the light.'),
      chains?.nDivergent === 0 && finding('good', `None of the ${count(chains.draws)} trajectories diverged.`),
      !chains && finding('neutral', 'These draws are from an approximation. Use NUTS for error bars to quote.'),
      prior,
    ),
  );
  for (const name of ['npix', 'pixelScale', 'sigma', 'length'] as const) {
    find<HTMLInputElement>(`[name=${name}]`).placeholder = String(Number(result[name].toPrecision(3)));
  }
  // A very large run keeps only its mean and sd.
  if (result.draws.length === 0) return;
  scrubber.max = String(result.draws.length - 1);
  scrubber.value = '0';
  showFrame();
  setPlaying(!matchMedia('(prefers-reduced-motion)').matches);
}

const input = () => ({
  source: source(),
  selection: selection(),
  options: {
    npix: settings.optional('npix'),
    pixelScale: settings.optional('pixelScale'),
    star: { yes: true, no: false }[settings.text('star')],
    sigma: settings.optional('sigma'),
    length: settings.optional('length'),
    method: settings.text('method') as ImageOptions['method'],
    ...samplerSettings(),
  },
});

playButton.onclick = () => setPlaying(!timer);
scrubber.oninput = () => {
  setPlaying(false);
  showFrame();
};
find('[name=stretch]').addEventListener('change', () => {
  for (const card of Object.values(cards)) card.redraw();
});

watchObservations(['npix', 'pixelScale', 'star', 'sigma', 'length'], () =>
  run('image', input, {
    choices: offerChoices,
    loaded(loaded, resolution) {
      setPlaying(false);
      outcome = undefined;
      beam = resolution;
      target = loaded.filenames.length > 0 ? loaded.target : undefined;
      if (target !== undefined) cards.truth.dropIfStale();
      showLoaded(loaded);
    },
    picture(picture, truth) {
      find('#mean h2').textContent = 'The image so far';
      showImage(cards.mean, { ...picture, beam });
      if (truth) showImage(cards.truth, truth);
    },
    outcome: showOutcome,
  }),
);
