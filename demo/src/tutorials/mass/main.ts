import type { MassOption, Run } from 'cobnut';
import { cornerPlot } from 'cobnut/plot';
import { Card } from '../../shell/card.js';
import { facts } from '../../shell/dom.js';
import { count, fixed, percent } from '../../shell/format.js';
import { mean } from '../../shell/statistics.js';
import { costTable, Lab, scatter, startTutorial } from '../lab.js';
import { BLUE, INK, type Point } from '../plane.js';
import { drawStudy, funnel, pharmacokinetics, simulateStudy } from './experiments.js';
import { exampleLab, raceLab } from './gaussians.js';

const DESIGNS: Record<string, number[]> = { rich: [0.25, 0.5, 1, 2, 4, 6, 9, 12], sparse: [1, 8] };
const FORMS = { Identity: 'identity', Diagonal: 'diagonal', Dense: 'dense' } as const;

function studyLab(): void {
  const lab = new Lab('study');
  const plane = lab.plane(0, {
    x: { domain: [0, 12.5], label: 'Time (h)' },
    y: { domain: [0, 7], label: 'Concentration (mg/L)' },
  });
  const corner = new Card('study-corner');
  lab.task(async (signal, report) => {
    const times = DESIGNS[lab.settings.text('design')];
    const data = await simulateStudy(times, lab.settings.number('noise'));
    const model = pharmacokinetics(data, lab.settings.text('effects') === 'centred');
    const points = data.time.map((time, i): Point => [time, data.concentration[i]]);
    const subjects = Array.from({ length: data.nSubjects }, (_, i) =>
      points.slice(i * times.length, (i + 1) * times.length),
    );
    plane.lines('subjects', subjects, { colour: BLUE, width: 1, opacity: 0.6 });
    plane.dots('samples', points, { colour: BLUE, width: 4, opacity: 0.9 });
    const runs: Record<string, Run> = {};
    for (const [name, mass] of Object.entries(FORMS)) {
      const onProgress = ({ fraction = 0 }) => report(`${name} mass`, (Object.keys(runs).length + fraction) / 3);
      runs[name] = await drawStudy(model, mass, { signal, onProgress });
      lab.readout(costTable('The cost of sampling the study', runs));
    }
    const labels = { CL: 'CL (L/h)', V: 'V (L)', omegaCL: 'ω of CL', rho: 'ρ' };
    const truth = { CL: 5, V: 20, omegaCL: 0.3, rho: 0.5 };
    corner.draw((width) => cornerPlot(runs.Dense, { names: Object.keys(labels), labels, truth, width }));
  });
}

function funnelLab(): void {
  const lab = new Lab('funnel');
  const plane = lab.plane(0, {
    x: { domain: [-12, 12], label: 'x' },
    y: { domain: [-10, 8], label: 'y' },
    aspect: 0.9,
  });
  lab.live(() => {
    const depth = lab.settings.number('depth');
    const run = funnel(depth, lab.settings.text('form') === 'centred', lab.settings.text('mass') as MassOption);
    const neck = -1.645 * depth;
    plane.outline((a, b) => [a * Math.exp((depth * b) / 2), depth * b]);
    plane.lines(
      'neck',
      [
        [
          [-12, neck],
          [12, neck],
        ],
      ],
      { colour: INK, width: 1, opacity: 0.6, dashed: true },
    );
    scatter(plane, run, BLUE);
    lab.readout(
      facts({
        'Draws below the dashed line (exactly 5%)': percent(mean(run.trace.y.map((y) => Number((y as number) < neck)))),
        'Lowest y reached': fixed(Math.min(...(run.trace.y as number[])), 1),
        'Divergent draws': count(run.nDivergent),
        'Steps per draw': fixed(mean(run.stats.nSteps), 1),
      }),
    );
  });
}

const labs = [
  () => exampleLab('scales', [3, 10]),
  () => exampleLab('correlation', [4, 4]),
  () => exampleLab('logs', [2.8, 2.8], ['ln(CL / 5)', 'ln(V / 20)']),
  raceLab,
  studyLab,
  funnelLab,
];
startTutorial(labs);
