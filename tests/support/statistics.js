import { ess } from 'cobnut';
import { expect } from 'vitest';

/** A correct estimate lies this many standard errors from the truth once in 150,000 tests. */
export const Z_LIMIT = 4.5;

export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

export function sd(values) {
  const centre = mean(values);
  return Math.sqrt(values.reduce((sum, value) => sum + (value - centre) ** 2, 0) / (values.length - 1));
}

/** Seeded uniform and normal variates that owe nothing to the package's own (mulberry32, and Box–Muller). */
export function randomStream(seed) {
  let state = seed;
  const uniform = () => {
    state = (state + 0x6d2b79f5) | 0;
    let t = Math.imul(state ^ (state >>> 15), state | 1);
    t ^= t + Math.imul(t ^ (t >>> 7), t | 61);
    return (((t ^ (t >>> 14)) >>> 0) + 0.5) / 2 ** 32;
  };
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return { uniform, normal, normals: (length) => Array.from({ length }, normal) };
}

/** Numbers, or nested arrays of them, to a tolerance relative to each entry, or to `floor` if that is larger. */
export function expectClose(actual, expected, tolerance, floor = 0) {
  const flat = (x) => (typeof x === 'number' ? [x] : Array.from(x).flatMap(flat));
  const [got, wanted] = [flat(actual), flat(expected)];
  expect(got).toHaveLength(wanted.length);
  const bad = wanted.findIndex(
    (x, i) => !(got[i] === x || Math.abs(got[i] - x) <= tolerance * Math.max(Math.abs(x), floor)),
  );
  expect(bad, `entry ${bad} is ${got[bad]}, not ${wanted[bad]}`).toBe(-1);
}

/** The draws of "mu" or "theta[3]" in a run. */
export function column(run, name) {
  const trace = run.trace ?? run.samples;
  if (trace[name]) return trace[name];
  const [, site, index] = name.match(/^(.*)\[(\d+)\]$/);
  return trace[site].map((draw) => draw[index]);
}

/**
 * How many Monte Carlo errors each of a reference's `mean`, `sd`, `q5` and `q95` lies from the draws. Each is tested as
 * the mean of a function of the draws. `nDraws` is the reference's own effective size, if it was sampled too.
 */
export function zScores(run, name, reference, nDraws = Infinity) {
  const draws = column(run, name);
  const chains = run.chains ?? 1;
  const each = draws.length / chains;
  const z = (values, expected, spread = sd(values)) => {
    const size = ess(Array.from({ length: chains }, (_, chain) => values.slice(chain * each, (chain + 1) * each)));
    return (mean(values) - expected) / (spread * Math.sqrt(1 / size + 1 / nDraws));
  };
  const centre = mean(draws);
  const share = (limit, expected) =>
    z(
      draws.map((x) => Number(x <= limit)),
      expected,
      Math.sqrt(expected * (1 - expected)),
    );
  const tests = {
    mean: () => z(draws, reference.mean),
    sd: () =>
      z(
        draws.map((x) => (x - centre) ** 2),
        reference.sd ** 2,
      ),
    q5: () => share(reference.q5, 0.05),
    q95: () => share(reference.q95, 0.95),
  };
  return Object.fromEntries(
    Object.keys(tests)
      .filter((key) => key in reference)
      .map((key) => [key, tests[key]()]),
  );
}

/** `references` are by name, as in `summary`. */
export function expectPosterior(run, references, nDraws) {
  for (const [name, reference] of Object.entries(references)) {
    for (const [statistic, z] of Object.entries(zScores(run, name, reference, nDraws))) {
      expect(Math.abs(z), `|z| of the ${statistic} of ${name}`).toBeLessThan(Z_LIMIT);
    }
  }
}

export const codes = (result) => result.warnings.map((warning) => warning.code);
