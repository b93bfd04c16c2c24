// Orbits from positions and from visibilities, by hand and through fitOrbit.
import { fit, gaussNewtonMass, Model, sample, summary, Uniform } from 'cobnut';
import { fitOrbit, KeplerOrbit, observePositions, readPositions, readVelocities } from 'cobnut/interferometry';
import { hasShared, sharedText } from '../../support/files.js';
import { ELEMENTS, freeOrbit, nightsModel, simulateNights, simulatePositions } from '../../support/orbits.js';
import { median, peer, row, seconds, timed } from '../harness.js';

/** Evenly over one turn, with errors from a fixed sequence of unit variance. */
function positionsAt(count) {
  let draw = 0;
  const mjd = Array.from({ length: count }, (_, i) => 59730 + (1100 * (i + 0.3 * Math.sin(i * i))) / count);
  return simulatePositions(ELEMENTS, mjd, 0.1, { normal: () => Math.SQRT2 * Math.sin(++draw * draw) });
}

/** One chain of 500 + 1,000 draws with the Gauss–Newton mass. */
async function sampled(model, init) {
  const best = await fit(model, { init, workers: 0 });
  const mass = gaussNewtonMass(model, best);
  const runs = [];
  for (const seed of [0, 1, 2, 3, 4, 5]) {
    const { seconds, result } = await timed(() => sample(model, { init: best, mass, chains: 1, seed, workers: 0 }));
    // Like the peer's, a step's time leaves out turning draws into elements.
    const bare = await timed(() =>
      sample(model, { init: best, mass, chains: 1, nWarmup: 3000, nSamples: 1, seed, workers: 0 }),
    );
    const size = Math.min(...summary(result).map(({ essBulk }) => essBulk));
    const steps = result.stats.nSteps.reduce((a, b) => a + b);
    runs.push({
      step: (1e6 * bare.seconds) / bare.result.nGradients,
      rate: size / seconds,
      steps: steps / 1000,
      cost: steps / size,
    });
  }
  return Object.fromEntries(Object.keys(runs[0]).map((key) => [key, median(runs.slice(1).map((run) => run[key]))]));
}

const { orbit, truth } = freeOrbit();
// The peer's own seven parameters. Angles with edges keep each element its own coordinate.
const turn = new Uniform(0, 360);
const plainOrbit = new KeplerOrbit({ ...orbit.parameters, omega: turn, Omega: turn, meanAnomaly: turn });
for (const count of [12, 120]) {
  const positions = positionsAt(count);
  const ours = await sampled(observePositions(new Model(), orbit, positions), truth);
  const virgil = peer('orbits', { positions, truth });
  const plain = await sampled(observePositions(new Model(), plainOrbit, positions), truth);
  row(`${count} positions: a leapfrog step, in the elements`, plain.step, 'µs', { virgil: virgil?.step });
  row(`${count} positions: a leapfrog step, in regular coordinates`, ours.step, 'µs', { virgil: virgil?.step });
  row(`${count} positions: the draws`, ours.rate, 'ESS/s', { virgil: virgil?.rate });
  row(
    `${count} positions: fitOrbit, search included`,
    await seconds((seed) => fitOrbit({ positions }, { seed, workers: 0 }), 3),
    's',
  );
}

const data = simulateNights();
const nights = nightsModel(data);
const ours = await sampled(nights.model, nights.truth);
const virgil = peer('orbits', { data, truth: nights.truth });
row('8 nights of visibilities: a draw', ours.steps, 'steps');
row('8 nights of visibilities: an effective draw', ours.cost, 'gradients');
row('8 nights of visibilities: the draws', ours.rate, 'ESS/s', { virgil: virgil?.rate });
row(
  '8 nights of visibilities: fitOrbit, search included',
  await seconds((seed) => fitOrbit({ data }, { seed, workers: 0 }), 1),
  's',
);

if (hasShared) {
  const positions = readPositions(sharedText('data/orbits/oleo_astrometry.csv'));
  const velocities = readVelocities(sharedText('data/orbits/oleo_rv.csv'));
  const job = (seed) => fitOrbit({ positions, velocities }, { seed, workers: 0 });
  row('ο Leo from its tables: fitOrbit, search included', await seconds(job, 3), 's');
}
