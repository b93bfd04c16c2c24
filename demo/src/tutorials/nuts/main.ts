import type { Chain, Run, Transition } from 'cobnut';
import { element, facts, find } from '../../shell/dom.js';
import { count, figures, fixed, percent, plural } from '../../shell/format.js';
import { mean } from '../../shell/statistics.js';
import { armsOf, Lab, pointOf, scatter, sd, startTutorial } from '../lab.js';
import { BLUE, GREEN, INK, ORANGE, type Point, RED } from '../plane.js';
import { BANANA_AXES, banana, bananaShape } from '../targets.js';
import { adapt, fixedStep, glide, startChain } from './experiments.js';

const model = banana();

function bananaPlane(lab: Lab, index = 0) {
  const plane = lab.plane(index, BANANA_AXES);
  plane.outline(bananaShape());
  return plane;
}

const runFacts = (run: Run) => ({
  'Steps per draw': fixed(mean(run.stats.nSteps), 1),
  'Mean acceptance': percent(run.acceptanceRate),
  'Divergent draws': count(run.nDivergent),
  'sd of x (exactly 1)': fixed(sd(run.trace.x), 2),
});

function leapfrogLab(): void {
  const lab = new Lab('leapfrog');
  const plane = bananaPlane(lab);
  const energy = lab.plane(1, {
    x: { domain: [0, 80], label: 'Step' },
    y: { domain: [-0.8, 0.8], label: 'H − H₀' },
    aspect: 0.8,
  });
  energy.lines(
    'zero',
    [
      [
        [0, 0],
        [80, 0],
      ],
    ],
    { colour: INK, opacity: 0.3, width: 1 },
  );
  lab.live(() => {
    const [angle, stepSize, steps] = ['angle', 'step', 'steps'].map((name) => lab.settings.number(name));
    const path = glide(model, (angle * Math.PI) / 180, stepSize, steps);
    const points = path.map(({ position }) => pointOf(position));
    const errors = path.map((each, step): Point => [step, each.energy - path[0].energy]);
    const last = errors[errors.length - 1][1];
    const colour = last < 990 ? BLUE : RED;
    plane.lines('path', [points], { colour });
    plane.dots('steps', points, { colour, width: 4.5, opacity: 1 });
    plane.dots('start', points.slice(0, 1), { colour: INK, width: 9, opacity: 1 });
    energy.lines('energy', [errors], { colour });
    lab.readout(
      facts({
        'Time travelled': figures(stepSize * (path.length - 1)),
        'Energy error at the end': last < 990 ? fixed(last, 3) : 'diverged',
        'Chance of accepting it': percent(last < 990 ? Math.min(1, Math.exp(-last)) : 0),
      }),
    );
  });
}

function whyItStopped({ diverging, nSteps, treeDepth }: Transition, maxDepth: number): string {
  if (diverging) return 'The energy blew up, so the last doubling is thrown away.';
  if (nSteps < 2 ** treeDepth - 1)
    return 'A part of the last doubling turned back on itself, so that doubling is thrown away.';
  return treeDepth < maxDepth ? 'The path has begun to turn back.' : 'It has reached the largest depth allowed.';
}

function treeLab(): void {
  const lab = new Lab('tree');
  const plane = bananaPlane(lab);
  const playButton = find('.play', lab.root);
  let chain: Chain | undefined;
  let transition: Transition;
  let draws: Point[] = [];
  let shown = 0;
  let timer: ReturnType<typeof setInterval> | undefined;
  const depthOf = () => transition.trajectory[transition.trajectory.length - 1].depth;

  function paint(): void {
    const steps = transition.trajectory.filter((point) => point.depth <= shown);
    const newest = steps.filter((point) => point.depth === shown);
    const isDone = shown > depthOf();
    const arms = armsOf(transition.start, steps).map((arm) => arm.map(pointOf));
    plane.dots('draws', draws, { colour: INK, width: 4, opacity: 0.35 });
    plane.lines('chord', [arms.map((each) => each[each.length - 1])], {
      colour: INK,
      width: 1,
      opacity: 0.6,
      dashed: true,
    });
    plane.lines('path', arms, { colour: transition.diverging && isDone ? RED : BLUE });
    plane.dots('steps', arms.flat(), { colour: BLUE, width: 4.5, opacity: 1 });
    plane.dots(
      'newest',
      newest.map((point) => pointOf(point.values)),
      { colour: ORANGE, width: 6, opacity: 1 },
    );
    plane.dots('start', [pointOf(transition.start)], { colour: INK, width: 9, opacity: 1 });
    plane.dots('chosen', isDone ? [pointOf(transition.values)] : [], { colour: GREEN, width: 13, opacity: 0.9 });
    const story = isDone
      ? `${whyItStopped({ ...transition, treeDepth: depthOf() }, lab.settings.number('depth'))} The green point is drawn from the path, and the next path starts there.`
      : `A coin toss sends doubling ${shown} ${newest[0].direction > 0 ? 'forwards' : 'backwards'} in time: ${plural(newest.length, 'new step')}, in orange.`;
    lab.readout(
      facts({ Draw: count(draws.length + 1), 'Steps so far': count(steps.length) }),
      element('p', { class: 'story' }, story),
    );
  }

  function advance(): void {
    if (shown > depthOf()) {
      draws.push(pointOf(transition.values));
      transition = (chain as Chain).step();
      shown = 0;
    }
    shown++;
    paint();
  }

  lab.live(() => {
    chain?.dispose();
    chain = startChain(model, lab.settings.number('step'), lab.settings.number('depth'));
    transition = chain.step();
    draws = [];
    shown = Math.min(4, depthOf());
    paint();
  });
  find('.advance', lab.root).onclick = advance;
  playButton.onclick = () => {
    clearInterval(timer);
    timer = timer ? undefined : setInterval(advance, 350);
    playButton.textContent = timer ? 'Pause' : 'Play';
  };
}

function divergenceLab(): void {
  const lab = new Lab('divergence');
  const plane = bananaPlane(lab);
  lab.live(() => {
    const run = fixedStep(model, lab.settings.number('step'), lab.settings.number('seed'));
    scatter(plane, run, BLUE);
    lab.readout(facts(runFacts(run)));
  });
}

function adaptationLab(): void {
  const lab = new Lab('adaptation');
  const y = {
    type: 'log',
    domain: [0.005, 10],
    label: 'Step size',
    ticks: [0.01, 0.1, 1, 10],
    tickFormat: String,
  } as const;
  const history = lab.plane(0, { x: { domain: [0, 170], label: 'Iteration' }, y, aspect: 0.8 });
  const plane = bananaPlane(lab, 1);
  lab.live(() => {
    const [target, warmup, seed] = ['target', 'warmup', 'seed'].map((name) => lab.settings.number(name));
    const { steps, run } = adapt(model, target, warmup, seed);
    history.lines('tried', [steps.slice(0, warmup).map((step, i) => [i, step])], { colour: ORANGE, width: 1.2 });
    history.lines(
      'kept',
      [
        [
          [warmup, run.stepSize],
          [170, run.stepSize],
        ],
      ],
      { colour: BLUE, width: 2.5 },
    );
    scatter(plane, run, BLUE);
    lab.readout(facts({ 'Step size': figures(run.stepSize, 2), ...runFacts(run) }));
  });
}

startTutorial([leapfrogLab, treeLab, divergenceLab, adaptationLab]);
