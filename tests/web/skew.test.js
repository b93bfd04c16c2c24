import { Chain, Flat, Gamma, Model, MultivariateNormal, Normal, sample, summary } from 'cobnut';
import { describe, expect, test } from 'vitest';
import { eightSchools, SCHOOLS } from '../support/models.js';
import { expectClose, expectPosterior } from '../support/statistics.js';

const options = { seed: 1, workers: 0 };
const skewed = (run) => run.adaptation.map((chain) => chain.skewed.toSorted());
const leastEss = (run) => Math.min(...summary(run).map(({ essBulk }) => essBulk));

describe('an exponential variable, whose logarithm has a long left tail,', () => {
  const model = new Model().addVariable('x', new Normal(0, 1)).addVariable('rate', new Gamma(1, 2));
  const exact = { rate: { mean: 0.5, sd: 0.5, q5: -Math.log(0.95) / 2, q95: -Math.log(0.05) / 2 } };

  test('is evened out, and keeps its distribution', async () => {
    const run = await sample(model, { ...options, nSamples: 25_000 });
    expect(skewed(run)).toEqual(Array(4).fill(['rate']));
    expectPosterior(run, { ...exact, x: { mean: 0, sd: 1 } });
  });

  test("leaves logProb, the adapted mass and a chain's trajectory in the usual coordinates", async () => {
    const run = await sample(model, { ...options, chains: 1, nSamples: 20 });
    const { x, rate } = run.trace;
    expectClose(
      run.stats.logProb,
      rate.map((value, i) => model.logProb({ x: x[i], rate: value }) + Math.log(value)),
      1e-12,
      1,
    );
    expectPosterior(await sample(model, { ...options, mass: run.adaptation[0].mass }), exact);

    const chain = new Chain(model, { seed: 1 });
    const steps = Array.from({ length: 520 }, () => chain.step()).slice(500);
    expect(steps.map(({ values }) => values.rate)).toEqual(rate);
    for (const { start, trajectory, values } of steps)
      expect([start, ...trajectory.map((point) => point.values)]).toContainEqual(values);
  });

  test.each(['diagonal', 'dense', 'identity'])('is left alone under the %s mass', async (mass) => {
    expect(skewed(await sample(model, { ...options, mass, nSamples: 1 })).flat()).toEqual([]);
  });
});

test("eight schools' scale matches quadrature, and mixes better than under a mass alone", async () => {
  // With mu and the effects integrated out, y is normal given tau.
  const density = (tau) => {
    const weights = SCHOOLS.sigma.map((sigma) => 1 / (sigma ** 2 + tau ** 2));
    const total = (term) => weights.reduce((sum, weight, i) => sum + term(weight, SCHOOLS.y[i]), 0);
    const precision = total((w) => w) + 1 / 25;
    const squares = total((w, y) => w * y * y - Math.log(w)) - total((w, y) => w * y) ** 2 / precision;
    return Math.exp(-squares / 2) / Math.sqrt(precision) / (25 + tau ** 2);
  };
  const grid = Array.from({ length: 20_000 }, (_, i) => (i + 0.5) / 100);
  const [area, first, second] = [0, 1, 2].map((power) => grid.reduce((sum, x) => sum + x ** power * density(x), 0));
  const run = await sample(eightSchools(), { ...options, nSamples: 25_000 });
  expectPosterior(run, { tau: { mean: first / area, sd: Math.sqrt(second / area - (first / area) ** 2) } });
  const plain = await sample(eightSchools(), { ...options, nSamples: 25_000, mass: 'dense' });
  expect(leastEss(run)).toBeGreaterThan(1.3 * leastEss(plain));
});

test.each([1, 5, 60])('a Gaussian of %i dimensions is never skewed', async (n) => {
  const covariance = Array.from({ length: n }, (_, i) => Array.from({ length: n }, (_, j) => 0.8 ** Math.abs(i - j)));
  const model = new Model().addVariable('x', new MultivariateNormal(0, { covariance }));
  expect(skewed(await sample(model, { ...options, chains: 8, nSamples: 1 })).flat()).toEqual([]);
});

test('a narrow ridge is not bent, though both of its coordinates are skewed', async () => {
  const model = new Model()
    .addVariable('a', new Flat())
    .addVariable('b', new Normal('a', 1e-3))
    .potential('tail', 'a - exp(a)');
  expect(skewed(await sample(model, { ...options, nSamples: 1 })).flat()).toEqual([]);
});
