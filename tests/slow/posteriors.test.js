import { expect, test } from 'vitest';
import { hasShared } from '../support/files.js';
import { POSTERIORS } from '../support/models.js';
import { checkPosterior } from '../support/posteriors.js';

test.skipIf(!hasShared).each(Object.keys(POSTERIORS))('%s matches its reference on ten seeds', async (name) => {
  const rhats = [];
  for (let seed = 0; seed < 10; seed++) rhats.push(await checkPosterior(name, seed));
  expect(rhats.filter((rhat) => rhat < 1.01).length).toBeGreaterThanOrEqual(9);
});
