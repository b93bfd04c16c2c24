// The three worked examples, and the race between the three forms.
import { type Mass, massMatrix, type Run } from 'cobnut';
import { element, facts, table } from '../../shell/dom.js';
import { count, figures, fixed } from '../../shell/format.js';
import { mean } from '../../shell/statistics.js';
import { armsOf, gradientsPerEffectiveDraw, Lab } from '../lab.js';
import { type Axes, BLUE, ORANGE, type Point } from '../plane.js';
import { gaussianShape } from '../targets.js';
import { drawWith, frequencies, gaussian, trajectory } from './experiments.js';

const FORMS = { identity: 'Identity', diagonal: 'Diagonal', dense: 'Dense' };
type Form = keyof typeof FORMS;
const forms = Object.keys(FORMS) as Form[];

const pointsOf = (run: Run) => run.trace.q as Point[];
const tidy = (value: number) =>
  Math.abs(value) < 1e-9
    ? '0'
    : figures(value, 4)
        .replace(/(\.\d*?)0+$/, '$1')
        .replace(/\.$/, '');
const matrix = (rows: number[][]) =>
  element('span', { class: 'matrix' }, ...rows.flat().map((entry) => element('span', {}, `${tidy(entry)} `)));

/** M as rows, whichever form it has. */
function rowsOf(mass: Mass): number[][] {
  const [first, second] = massMatrix(mass);
  return typeof first === 'number'
    ? [
        [first, 0],
        [0, second as number],
      ]
    : [first, second as number[]];
}

function axesOut([across, up]: Point, labels = ['q₁', 'q₂']): Axes {
  return { x: { domain: [-across, across], label: labels[0] }, y: { domain: [-up, up], label: labels[1] } };
}

const shapeOf = (lab: Lab) => ['sx', 'sy', 'rho'].map((name) => lab.settings.number(name)) as [number, number, number];

export function exampleLab(id: string, reach: Point, labels?: string[]): void {
  const lab = new Lab(id);
  const plane = lab.plane(0, axesOut(reach, labels));
  lab.live(() => {
    const shape = shapeOf(lab);
    const { model, covariance, masses } = gaussian(...shape);
    const mass = masses[lab.settings.text('mass') as Form];
    const run = drawWith(model, mass, 1000);
    const [, fastest] = frequencies(covariance, rowsOf(mass));
    const path = trajectory(model, mass, gaussianShape(...shape)(1.2, 1), 0.3 / fastest);
    plane.dots('draws', pointsOf(run), { colour: BLUE, opacity: 0.6 });
    plane.outline(gaussianShape(...shape));
    plane.lines(
      'path',
      armsOf(path.start, path.trajectory).map((arm) => arm.map(({ q }) => q as Point)),
      { colour: ORANGE, width: 2 },
    );
    const rows = forms.map((form) => {
      const [slow, fast] = frequencies(covariance, rowsOf(masses[form]));
      return [FORMS[form], matrix(rowsOf(masses[form])), tidy(slow), tidy(fast), tidy(fast / slow)];
    });
    lab.readout(
      table(`Mass matrices and frequencies, ${id} example`, ['Form', 'M', 'Slow ω', 'Fast ω', 'Ratio'], rows),
      facts({
        'Step size': figures(run.stepSize, 2),
        'Steps per draw': fixed(mean(run.stats.nSteps), 1),
        'Gradients per effective draw': figures(gradientsPerEffectiveDraw(run), 2),
      }),
    );
  });
}

export function raceLab(): void {
  const BUDGET = 1000;
  const lab = new Lab('race');
  const planes = forms.map((_, i) =>
    lab.plane(i, { x: { domain: [-3.6, 3.6], label: 'q₁ / σ₁' }, y: { domain: [-3.6, 3.6], label: 'q₂ / σ₂' } }),
  );
  lab.live(() => {
    const [ratio, rho] = ['ratio', 'rho'].map((name) => lab.settings.number(name));
    const { model, covariance, masses } = gaussian(1, ratio, rho);
    const bought = forms.map((form, i) => {
      // No more draws are made than can be needed to spend the budget. A draw takes more steps than `mismatch`.
      const [slow, fast] = frequencies(covariance, rowsOf(masses[form]));
      const mismatch = (fast / slow) ** 0.7;
      const run = drawWith(model, masses[form], Math.ceil(Math.min(350, 800 / mismatch)));
      let spent = 0;
      const points = pointsOf(run).filter((_, draw) => {
        spent += run.stats.nSteps[draw];
        return spent <= BUDGET;
      });
      planes[i].outline(gaussianShape(1, 1, rho));
      planes[i].dots(
        'draws',
        points.map(([x, y]) => [x, y / ratio]),
        { colour: BLUE, width: 3.5, opacity: 0.7 },
      );
      return [`${FORMS[form]}: draws`, count(points.length)];
    });
    lab.readout(facts(Object.fromEntries(bought)));
  });
}
