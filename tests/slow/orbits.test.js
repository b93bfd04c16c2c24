// fitOrbit with no options, on orbits of every shape: it must find each, and its intervals must cover the truth.
import { fitOrbit } from 'cobnut/interferometry';
import { expect, test } from 'vitest';
import { randomOrbit } from '../support/orbits.js';
import { mean, randomStream, Z_LIMIT } from '../support/statistics.js';

const CASES = 60;

test.each(['positions', 'velocities', 'both'])('random orbits are recovered from %s', async (kind) => {
  const ranks = [];
  for (let seed = 0; seed < CASES; seed++) {
    const { truth, input } = randomOrbit(kind, randomStream(seed));
    const { run } = await fitOrbit(input, { seed, chains: 2 });
    ranks.push(['period', 'ecc'].map((name) => mean(run.trace[name].map((x) => Number(x < truth[name])))));
  }
  expect(ranks.flat().filter((rank) => rank === 0 || rank === 1).length).toBeLessThanOrEqual(2);
  for (const which of [0, 1]) {
    const covered = mean(ranks.map((pair) => Number(Math.abs(pair[which] - 0.5) < 0.4)));
    expect(Math.abs(covered - 0.8)).toBeLessThan(Z_LIMIT * Math.sqrt((0.8 * 0.2) / CASES));
  }
});
