// The smallest effective sample size per second, with warm-up, the model's compilation and diagnostics included.
import { sample, summary } from 'cobnut';
import { hasShared } from '../../support/files.js';
import {
  POSTERIORS,
  posterior,
  theophylline,
  theophyllineData,
  varyingIntercept,
  varyingInterceptData,
} from '../../support/models.js';
import { median, peer, row, timed } from '../harness.js';

/** Returns how many times faster than numpyro's default cobnut is. */
async function compare(name, build, data, { seeds = 3, chains = 4, without = [] } = {}) {
  // The engine compiles hot code in its first second or so, which is left out as the peers' compilation is.
  for (const began = performance.now(); performance.now() - began < 1500; )
    await sample(build(data), { seed: 0, workers: 0, chains: 1 });
  const rates = [];
  for (let seed = 1; seed <= seeds; seed++) {
    const { seconds, result } = await timed(() => sample(build(data), { seed, workers: 0, chains }));
    const rows = summary(result).filter(({ sd }) => sd > 1e-12);
    rates.push(['essBulk', 'essTail'].map((kind) => Math.min(...rows.map((each) => each[kind])) / seconds));
  }
  const peers = Object.entries(peer('posteriors', { name, data, seeds, chains, without }) ?? {});
  const [bulk] = ['bulk', 'tail'].map((kind, i) => {
    const ours = median(rates.map((rate) => rate[i]));
    row(`${name}, ${kind}`, ours, 'ESS/s', Object.fromEntries(peers.map(([who, rate]) => [who, rate[i]])));
    return ours;
  });
  return bulk / peers[0]?.[1][0];
}

/** The rates of these vary most between seeds, or take longest. */
const SETTINGS = { eight_schools_noncentered: { seeds: 15 }, gp_pois_regr: { chains: 2 } };

if (hasShared) {
  let product = 1;
  for (const [name, build] of Object.entries(POSTERIORS)) {
    product *= await compare(name, build, posterior(name).data, SETTINGS[name]);
  }
  if (product) row("the eight, geometric mean against numpyro's default", product ** (1 / 8), 'times');
  await compare('theophylline', theophylline, theophyllineData(), { seeds: 9, chains: 1 });
}
// A dense matrix cannot be estimated from fewer draws than coordinates.
await compare('varying_intercept', varyingIntercept, varyingInterceptData(), {
  seeds: 1,
  chains: 1,
  without: ['numpyro dense', 'stanli dense'],
});
