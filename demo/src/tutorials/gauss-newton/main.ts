import { fit, gaussNewtonMass, inverseMassMatrix, type Mass, type Run, sample } from 'cobnut';
import { facts, table } from '../../shell/dom.js';
import { count, figures, fixed, percent } from '../../shell/format.js';
import { mean } from '../../shell/statistics.js';
import { costTable, gradientsPerEffectiveDraw, Lab, scatter, sd, startTutorial } from '../lab.js';
import { BLUE, INK, ORANGE, type Plane, type Point, ring } from '../plane.js';
import { gaussianShape } from '../targets.js';
import { awkward, binary, blurredRow, decay, drawRow, truncated, withoutErrorTerms } from './experiments.js';

/** The Gaussian that a mass matrix stands for, at one and two standard deviations. */
function ellipses(plane: Plane, mass: Mass, [x, y]: Point): void {
  const [[a, b], [, c]] = inverseMassMatrix(mass) as number[][];
  const shape = gaussianShape(Math.sqrt(a), Math.sqrt(c), b / Math.sqrt(a * c));
  const rings = [1, 2].map((radius) => ring(radius, shape).map(([dx, dy]): Point => [x + dx, y + dy]));
  plane.lines('curvature', rings, { colour: ORANGE, width: 1.8 });
}

const costs = (run: Run) => ({
  'Steps per draw': fixed(mean(run.stats.nSteps), 1),
  'Gradients per effective draw': figures(gradientsPerEffectiveDraw(run), 2),
  'Divergent draws': count(run.nDivergent),
});

function decayLab(): void {
  const lab = new Lab('decay');
  const plane = lab.plane(0, {
    x: { domain: [-1.5, 1.5], label: 'x, the log amplitude' },
    y: { domain: [0, 2], label: 'y, the rate' },
    aspect: 0.85,
  });
  lab.live(() => {
    const { mass, run } = decay(
      lab.settings.number('first'),
      lab.settings.number('error'),
      lab.settings.text('mass') === 'curvature',
    );
    scatter(plane, run, BLUE);
    ellipses(plane, mass, [0, 1]);
    lab.readout(facts({ 'Step size': figures(run.stepSize, 2), ...costs(run) }));
  });
}

function errorTermsLab(): void {
  const lab = new Lab('errors');
  lab.task(async (signal, report) => {
    const { data, init, model } = binary(lab.settings.number('excess'));
    const best = await fit(model, { init, signal });
    const curvature = gaussNewtonMass(model, best);
    const masses = {
      Identity: 'identity',
      'Diagonal, learnt in warm-up': 'diagonal',
      'Gauss–Newton without the error terms': withoutErrorTerms(curvature),
      'Gauss–Newton': curvature,
    } as const;
    const runs: Record<string, Run> = {};
    for (const [name, mass] of Object.entries(masses)) {
      const onProgress = ({ fraction = 0 }) => report('Sampling', (Object.keys(runs).length + fraction) / 4);
      runs[name] = await sample(model, {
        init: best,
        mass,
        chains: 1,
        nWarmup: 200,
        nSamples: 400,
        seed: 1,
        signal,
        onProgress,
      });
    }
    const counts = { vis: data.nVis, phi: data.nIndependent - data.nVis };
    const widths = Object.entries(counts).map(([block, n]) => {
      const draws = runs['Gauss–Newton'].trace[`noise.${block}_scale`] as number[];
      return [
        block === 'vis' ? 'V²' : 'Closure phases',
        count(n),
        fixed(mean(draws), 2),
        fixed(sd(draws.map(Math.log)), 3),
        fixed((2 * n) ** -0.5, 3),
      ];
    });
    lab.readout(
      costTable('The cost of sampling the binary', runs),
      table(
        'The fitted error scales',
        ['Error scale of', 'Independent data, N', 'Mean of s', 'sd of ln s', '1 / √(2N)'],
        widths,
      ),
    );
  });
}

function rankLab(): void {
  const lab = new Lab('rank');
  const y = {
    type: 'log',
    domain: [0.5, 1e6],
    label: 'Curvature over the prior’s',
    ticks: [1, 100, 1e4, 1e6],
    tickFormat: '~s',
  } as const;
  const plane = lab.plane(0, { x: { domain: [0, 41], label: 'Direction, stiffest first (of 300)' }, y, aspect: 0.75 });
  lab.task(async (signal, report) => {
    const { model, mass } = blurredRow(lab.settings.number('error'));
    const kept = truncated(mass, lab.settings.number('rank'));
    const stiffness = [...mass.inverse.eigenvalues].map((value) => 1 / value).sort((a, b) => b - a);
    const points = Array.from({ length: 40 }, (_, i): Point => [i + 1, stiffness[i] ?? 1]);
    plane.dots('left', points.slice(kept.rank), { colour: INK, width: 6, opacity: 0.4 });
    plane.dots('kept', points.slice(0, kept.rank), { colour: ORANGE, width: 7, opacity: 1 });
    const run = await drawRow(model, kept, { signal, onProgress: ({ fraction }) => report('Sampling', fraction) });
    lab.readout(
      facts({
        'Directions kept': count(kept.rank),
        'Steps per draw': fixed(mean(run.stats.nSteps), 1),
        'Numbers stored': count(300 * (kept.rank + 1) + kept.rank),
        'In a dense matrix': count(300 * 300),
      }),
    );
  });
}

function limitsLab(): void {
  const lab = new Lab('limits');
  const plane = lab.plane(0, {
    x: { domain: [-2.2, 2.2], label: 'x' },
    y: { domain: [-1.8, 1.8], label: 'y' },
    aspect: 1.8 / 2.2,
  });
  lab.live(() => {
    const { mass, run } = awkward(lab.settings.text('kind'), lab.settings.number('error'));
    scatter(plane, run, BLUE);
    ellipses(plane, mass, [1, 0]);
    const left = mean(run.trace.x.map((x) => Number((x as number) < 0)));
    lab.readout(facts({ 'Draws with x < 0 (exactly 50%)': percent(left), ...costs(run) }));
  });
}

startTutorial([decayLab, errorTermsLab, rankLab, limitsLab]);
