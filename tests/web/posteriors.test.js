import { HalfNormal, Model, Normal, Poisson, sample, summary, Uniform } from 'cobnut';
import { describe, expect, test } from 'vitest';
import { fixture, hasShared } from '../support/files.js';
import {
  POSTERIORS,
  theophylline,
  theophyllineData,
  varyingIntercept,
  varyingInterceptData,
} from '../support/models.js';
import { checkPosterior } from '../support/posteriors.js';
import { expectPosterior, Z_LIMIT } from '../support/statistics.js';

test.skipIf(!hasShared).each(Object.keys(POSTERIORS))('%s matches its reference', async (name) => {
  expect(await checkPosterior(name, 0)).toBeLessThan(1.01);
});

async function expectNumpyro(model, name) {
  const run = await sample(model, { seed: 0 });
  for (const [site, reference] of Object.entries(fixture('numpyro.json')[name]))
    expectPosterior(run, { [site]: reference }, reference.ess);
}

test('a regression with 1,000 intercepts and 20,000 rows agrees with numpyro', () =>
  expectNumpyro(varyingIntercept(varyingInterceptData()), 'varying_intercept'));

test.skipIf(!hasShared)('a pharmacokinetic mixed-effects model agrees with numpyro', () =>
  expectNumpyro(theophylline(theophyllineData()), 'theophylline'),
);

test('a bent posterior makes every chain back off', async () => {
  const x = Array.from({ length: 9 }, (_, i) => 2.5 * i);
  const model = POSTERIORS.gp_pois_regr({
    N: 9,
    x,
    k: x.map((place) => Math.round(60 * Math.exp(Math.sin(place / 4)))),
  });
  const { adaptation } = await sample(model, { seed: 0, nSamples: 10 });
  for (const chain of adaptation) expect(chain.targetAcceptance).toBeGreaterThanOrEqual(0.95);
});

describe.each([0, 1, 2, 3, 4])('with seed %i, chains find their own start', (seed) => {
  test.each([100, 1e5])('in a Poisson regression on covariates of order %i', async (unit) => {
    const data = { x: [1, 2, 3, 4, 5, 9].map((x) => x * unit), y: [3, 5, 9, 14, 20, 160] };
    const model = new Model({ data })
      .addVariable('a', new Normal(0, 10))
      .addVariable('b', new Normal(0, 10))
      .observe('y', new Poisson({ log: 'a + b * x' }));
    const [found, guided] = await Promise.all(
      [{}, { a: 0.6, b: 0.5 / unit }].map(async (init) => summary(await sample(model, { seed, init }))[1]),
    );
    expect(found.rhat).toBeLessThan(1.05);
    expect(Math.abs(found.mean - guided.mean)).toBeLessThan(Z_LIMIT * Math.hypot(found.mcse, guided.mcse));
  });

  test('when the data rule out every start near the centre', async () => {
    const model = new Model().addVariable('top', new HalfNormal(50)).observe('y', new Uniform(0, 'top'), [3, 8, 25]);
    expect(Math.min(...(await sample(model, { seed, nSamples: 50 })).trace.top)).toBeGreaterThan(25);
  });
});
