import {
  Chain,
  inverseMassMatrix,
  Model,
  MultivariateNormal,
  massFromCovariance,
  massFromPrecision,
  massMatrix,
  Normal,
  sample,
} from 'cobnut';
import { describe, expect, test } from 'vitest';
import { expectClose, expectPosterior, mean } from '../support/statistics.js';

const options = { seed: 1, workers: 0 };
const gaussian = (covariance) => new Model().addVariable('x', new MultivariateNormal(0, { covariance }));
const square = (n, entry) => Array.from({ length: n }, (_, i) => Array.from({ length: n }, (_, j) => entry(i, j)));

describe.each([
  [
    'unequal scales',
    [
      [0.04, 0],
      [0, 9],
    ],
    [
      [25, 0],
      [0, 0.1111],
    ],
  ],
  [
    'a correlation',
    [
      [1, 0.8],
      [0.8, 1],
    ],
    [
      [2.7778, -2.2222],
      [-2.2222, 2.7778],
    ],
  ],
  [
    'both',
    [
      [0.09, 0.12],
      [0.12, 0.64],
    ],
    [
      [14.815, -2.7778],
      [-2.7778, 2.0833],
    ],
  ],
])('the ideal mass for %s', (_, covariance, precision) => {
  const mass = massFromCovariance(covariance);

  test('is the precision', () => {
    expectClose(massMatrix(mass), precision, 1e-4, 1);
    expectClose(inverseMassMatrix(massFromPrecision(massMatrix(mass))), covariance, 1e-12, 1);
  });

  test('gives every direction a frequency of 1', () => {
    // Leapfrog on a harmonic oscillator has x₊ − 2x + x₋ = −(ωε)² x.
    const stepSize = 0.05;
    const { start, trajectory } = new Chain(gaussian(covariance), {
      mass,
      stepSize,
      nWarmup: 0,
      seed: 1,
      init: { x: [0.1, -0.5] },
    }).step();
    const path = [
      start,
      ...trajectory.filter((point) => point.direction === trajectory.at(-1).direction).map((point) => point.values),
    ];
    const [before, here, after] = path.slice(-3).map(({ x }) => x);
    expectClose(
      here.map((x, i) => -(after[i] - 2 * x + before[i]) / x / stepSize ** 2),
      [1, 1],
      1e-6,
    );
  });
});

test('a diagonal is given and returned as a vector', () => {
  expectClose(massMatrix(massFromCovariance([0.09, 0.64])), [11.111, 1.5625], 1e-4);
  expect(inverseMassMatrix(massFromPrecision(new Float32Array([4, 2])))).toEqual([0.25, 0.5]);
});

test.each([
  [
    [
      [1, 2],
      [2, 1],
    ],
    /positive definite/,
  ],
  [
    [
      [1, 0.5],
      [0.2, 1],
    ],
    /symmetric/,
  ],
  [[1, -1], /positive/],
  [
    [
      [1, 0, 0],
      [0, 1, 0],
    ],
    /square/,
  ],
  [[1, NaN], /NaN/],
])('the matrix %j is refused', (matrix, message) => expect(() => massFromCovariance(matrix)).toThrow(message));

test.each(['diagonal', 'dense', 'lowRank'])('an adapted %s mass survives JSON', async (form) => {
  const model = gaussian(square(3, (i, j) => (i === j ? 1 : 0.9)));
  const [{ mass }] = (await sample(model, { ...options, mass: form, nSamples: 1 })).adaptation;
  const saved = JSON.parse(JSON.stringify(mass));
  expect(massMatrix(saved)).toEqual(massMatrix(mass));
  const draws = async (fixed) => (await sample(model, { ...options, mass: fixed, nSamples: 5 })).trace;
  expect(await draws(saved)).toEqual(await draws(mass));
});

test('the acceptance rate comes near its target when the metric adapts', async () => {
  const run = await sample(gaussian(square(10, (i, j) => 0.5 ** Math.abs(i - j))), { ...options, chains: 16 });
  expect(Math.abs(run.acceptanceRate - 0.82)).toBeLessThan(0.03);
});

test('a mass of another size is refused', async () => {
  await expect(sample(gaussian(square(3, (i, j) => +(i === j))), { mass: massFromCovariance([1, 1]) })).rejects.toThrow(
    /2 coordinates, but the model has 3/,
  );
});

describe('on a correlated Gaussian', () => {
  const covariance = square(6, (i, j) => (i === j ? 1 : 0.97) * (i + 1) * (j + 1));
  const model = gaussian(covariance).deterministic('gap', 'x[0] - x[1] / 2');
  const reference = { 'x[0]': { mean: 0, sd: 1 }, 'x[5]': { mean: 0, sd: 6 }, gap: { mean: 0, sd: Math.sqrt(0.06) } };

  test.each([
    ['auto', 'auto', 7],
    ['dense', 'dense', 7],
    ['lowRank', 'lowRank', 8],
    ['diagonal', 'diagonal', 40],
    ['identity', 'identity', 200],
    ['ideal', massFromCovariance(covariance), 7],
  ])('the %s mass gives the right posterior', async (_, mass, mostSteps) => {
    const run = await sample(model, { ...options, mass });
    expectPosterior(run, reference);
    expect(mean(run.stats.nSteps)).toBeLessThan(mostSteps);
    // Momenta have the covariance of the metric in use if the mean kinetic energy is d/2.
    expectPosterior(
      { chains: 4, trace: { kinetic: run.stats.energy.map((h, i) => h + run.stats.logProb[i]) } },
      { kinetic: { mean: 3 } },
    );
  });

  test('the dense estimate is exact', async () => {
    expectClose(
      inverseMassMatrix((await sample(model, { ...options, nSamples: 1 })).adaptation[0].mass),
      covariance,
      1e-4,
    );
  });
});

test.each([1, 3, 20, 100])('a Gaussian of %i dimensions never makes warm-up back off', async (n) => {
  const run = await sample(gaussian(square(n, (i, j) => 0.9 ** Math.abs(i - j))), {
    ...options,
    chains: n < 100 ? 16 : 2,
    nSamples: 1,
  });
  expect(run.adaptation.flatMap((chain) => chain.backOffs)).toEqual([]);
});

test('in many dimensions the default finds the few directions that matter', async () => {
  const model = new Model()
    .addVariable('x', new Normal(0, 1), { shape: 300 })
    .observe('total', new Normal('sum(x)', 0.1), 0);
  const run = await sample(model, { ...options, chains: 1, nSamples: 200 });
  expect(run.adaptation[0].mass.form).toBe('lowRank');
  expect(mean(run.stats.nSteps)).toBeLessThan(64);
});
