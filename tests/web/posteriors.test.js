import { sample } from 'cobnut';
import { expect, test } from 'vitest';
import { fixture, hasShared } from '../support/files.js';
import {
  POSTERIORS,
  theophylline,
  theophyllineData,
  varyingIntercept,
  varyingInterceptData,
} from '../support/models.js';
import { checkPosterior } from '../support/posteriors.js';
import { expectPosterior } from '../support/statistics.js';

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
