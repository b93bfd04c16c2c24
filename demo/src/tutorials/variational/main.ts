import type { Trace, VariationalOptions } from 'cobnut';
import { elboPlot } from 'cobnut/plot';
import { Card } from '../../shell/card.js';
import { facts, find, table } from '../../shell/dom.js';
import { count, fixed, percent } from '../../shell/format.js';
import { Lab, pointsOf, sd, startTutorial } from '../lab.js';
import { BLUE, GREEN, ORANGE } from '../plane.js';
import { BANANA_AXES, banana, bananaShape } from '../targets.js';
import { reference, reweigh, train } from './experiments.js';

type Guide = VariationalOptions['guide'];
const GUIDES = { laplace: 'Laplace', diagonal: 'Diagonal', mvn: 'Full Gaussian', iaf: 'IAF', bnaf: 'BNAF' };
const FILM_MILLISECONDS = 4000;

/** The widths of some draws, as shares of the banana's exact ones. */
const widths = (draws: Trace, bend: number) => [
  percent(sd(draws.x)),
  percent(sd(draws.y) / Math.hypot(0.3, Math.SQRT2 * bend)),
];
const khatText = (khat: number) => (khat === -Infinity ? 'exact' : fixed(khat, 2));

function guidesLab(): void {
  const lab = new Lab('guides');
  const planes = [...Object.keys(GUIDES), 'nuts'].map((_, i) => lab.plane(i, BANANA_AXES));
  const elbo = new Card('elbo');
  const scrubber = find<HTMLInputElement>('.scrubber', lab.root);
  let trained: Awaited<ReturnType<typeof train>>[] = [];
  let animation = 0;

  function show(fraction: number): void {
    scrubber.value = String(fraction);
    trained.forEach(({ result, frames }, i) => {
      const draws = frames[Math.round(fraction * (frames.length - 1))]?.draws ?? result.samples;
      planes[i].dots('draws', pointsOf(draws).slice(0, 500), { colour: ORANGE, width: 2.8, opacity: 0.7 });
    });
  }

  function play(): void {
    cancelAnimationFrame(animation);
    const began = performance.now();
    const next = () => {
      const fraction = Math.min(1, (performance.now() - began) / FILM_MILLISECONDS);
      // Most is learnt early, so the film starts slowly.
      show(fraction ** 2);
      if (fraction < 1) animation = requestAnimationFrame(next);
    };
    next();
  }

  scrubber.oninput = () => {
    cancelAnimationFrame(animation);
    show(Number(scrubber.value));
  };
  find('.replay', lab.root).onclick = play;
  lab.task(async (signal, report) => {
    const [bend, steps, learningRate, seed] = ['bend', 'steps', 'rate', 'seed'].map((name) =>
      lab.settings.number(name),
    );
    const model = banana(bend);
    const results = [];
    for (const [guide, name] of Object.entries(GUIDES)) {
      report(`Training: ${name}`, results.length / planes.length);
      const training = guide === 'laplace' ? {} : { steps, learningRate };
      results.push(await train(model, { guide: guide as Guide, ...training, seed, signal }));
    }
    const run = await reference(model, signal);
    trained = results;
    for (const plane of planes) plane.outline(bananaShape(bend));
    planes[trained.length].dots(
      'draws',
      pointsOf(run.trace).filter((_, i) => i % 8 === 0),
      { colour: BLUE, width: 2.8, opacity: 0.7 },
    );
    const named = Object.values(GUIDES).map((name, i) => [name, trained[i].result] as const);
    const rows = named.map(([name, { info, samples }]) => [
      name,
      fixed(info.elbo, 2),
      khatText(info.khat),
      ...widths(samples, bend),
    ]);
    lab.readout(
      table(
        'How well each guide did',
        ['Guide', 'ELBO', 'k̂', 'Width in x', 'Width in y'],
        [...rows, ['NUTS', '', '', ...widths(run.trace, bend)]],
      ),
    );
    elbo.draw((width) => elboPlot(Object.fromEntries(named.filter(([, { losses }]) => losses.length > 0)), { width }));
    if (matchMedia('(prefers-reduced-motion)').matches) show(1);
    else play();
  });
}

function weightsLab(): void {
  const lab = new Lab('weights');
  const planes = [0, 1].map((i) => lab.plane(i, BANANA_AXES));
  lab.task(async (signal) => {
    const bend = lab.settings.number('bend');
    const results = await reweigh(banana(bend), {
      guide: lab.settings.text('guide') as Guide,
      seed: lab.settings.number('seed'),
      signal,
    });
    results.forEach(({ samples }, i) => {
      planes[i].outline(bananaShape(bend));
      planes[i].dots('draws', pointsOf(samples), { colour: [ORANGE, GREEN][i] });
    });
    lab.readout(
      facts({
        k̂: khatText(results[0].info.khat),
        'Width in y, before': widths(results[0].samples, bend)[1],
        'Width in y, after': widths(results[1].samples, bend)[1],
        'Different draws left': count(new Set(results[1].samples.x).size),
      }),
    );
  });
}

startTutorial([guidesLab, weightsLab]);
