import { sample, summary } from 'cobnut';
import { posterior } from './models.js';
import { expectPosterior } from './statistics.js';

/** Samples with no settings, checks the draws against posteriordb's reference, and returns the largest R-hat. */
export async function checkPosterior(name, seed) {
  const { model, reference, nDraws } = posterior(name);
  const run = await sample(model, { seed });
  expectPosterior(run, reference, nDraws);
  return Math.max(...summary(run).map((row) => row.rhat));
}
