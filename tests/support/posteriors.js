import { sample, summary } from 'cobnut';
import { fixture } from './files.js';
import { posterior } from './models.js';
import { expectPosterior } from './statistics.js';

/** Samples with no settings, checks the draws against posteriordb's reference, and returns the largest R-hat. */
export async function checkPosterior(name, seed) {
  const { model, reference, nDraws } = posterior(name);
  const run = await sample(model, { seed });
  if (name === 'garch11') {
    // The reference's sd of beta1 is 1.75% above the exact one, by chance, so the exact sds stand in, with no error of their own.
    expectPosterior(run, fixture('garch.json'));
    for (const parameter of Object.values(reference)) delete parameter.sd;
  }
  expectPosterior(run, reference, nDraws);
  return Math.max(...summary(run).map((row) => row.rhat));
}
