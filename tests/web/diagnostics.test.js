import {
  ess,
  Flat,
  HalfCauchy,
  loo,
  Model,
  massFromCovariance,
  Normal,
  posteriorPredictive,
  priorPredictive,
  rhat,
  sample,
  summary,
  toCSV,
} from 'cobnut';
import { csvParse } from 'd3-dsv';
import { describe, expect, test } from 'vitest';
import { fixture } from '../support/files.js';
import { eightSchools, SCHOOLS } from '../support/models.js';
import { codes, expectClose, expectPosterior, randomStream } from '../support/statistics.js';

const arviz = fixture('arviz.json');
const options = { seed: 1, workers: 0 };
const rowOf = (chains) => summary({ trace: { x: chains.flat() }, chains: chains.length })[0];

test.each(Object.entries(arviz.chains))('the summary of %s chains agrees with ArviZ', (_, { draws, row }) => {
  const ours = rowOf(draws);
  expectClose(
    Object.keys(row).map((key) => ours[key]),
    Object.values(row),
    1e-8,
    1e-3,
  );
  expect([ess(draws), ess(draws, { method: 'tail' }), rhat(draws)]).toEqual([ours.essBulk, ours.essTail, ours.rhat]);
});

test('leave-one-out agrees with ArviZ', async () => {
  const { y, mu, ...expected } = arviz.loo;
  const model = new Model({ data: { y } }).addVariable('mu', new Flat()).observe('y', new Normal('mu', 1));
  const result = await loo(model, { trace: { mu }, chains: 2 });
  for (const [key, value] of Object.entries(expected)) expectClose(result[key], value, 1e-8, 1);
  expect(result.names[5]).toBe('y[5]');
  expect(codes(result)).toEqual(expected.khat.some((k) => k > 0.66) ? ['high-khat'] : []);
});

describe('effective sample size', () => {
  const { normal, normals } = randomStream(1);

  test.each([0.5, -0.5])('of one AR(%f) chain follows theory, at any scale', (phi) => {
    const chain = [normal()];
    while (chain.length < 40_000) chain.push(phi * chain.at(-1) + normal());
    // The estimate's relative error is about √(2 (2 × lags + 1) / n), which is 0.03 here.
    expectClose(ess(chain), (40_000 * (1 - phi)) / (1 + phi), 0.135);
    expect(ess(chain.map((x) => x * 1e-20))).toBe(ess(chain));
  });

  test('of frozen chains is undefined', () => {
    const still = (value) => Array(200).fill(value);
    expect(
      [
        [still(1), still(1)],
        [still(1), still(2)],
        [normals(200), normals(200), normals(200), still(0.3)],
      ].map((chains) => ess(chains)),
    ).toEqual([NaN, NaN, NaN]);
  });
});

describe('warnings say what to do about', () => {
  test('the centred eight schools, even after backing off', async () => {
    const model = new Model({ data: SCHOOLS })
      .addVariable('mu', new Normal(0, 5))
      .addVariable('tau', new HalfCauchy(5))
      .addVariable('theta', new Normal('mu', 'tau'), { shape: 8 })
      .observe('y', new Normal('theta', 'sigma'));
    const run = await sample(model, options);
    expect(run.adaptation.some(({ backOffs }) => backOffs.length > 0)).toBe(true);
    expect(run.adaptation.every(({ backOffs }) => backOffs.length <= 2)).toBe(true);
    expect(run.warnings.find(({ code }) => code === 'divergences').message).toMatch(/non-centred/);
    const explicit = await sample(model, { ...options, targetAcceptance: 0.7, mass: 'dense' });
    for (const chain of explicit.adaptation)
      expect(chain).toMatchObject({ targetAcceptance: 0.7, backOffs: [], thin: 1, mass: { form: 'dense' } });
  });

  test('chains in different modes', async () => {
    const model = new Model().addVariable('x', new Flat()).residuals('r', '(x^2 - 100) / 2');
    expect(codes(await sample(model, { ...options, init: [{ x: 10 }, { x: -10 }] }))).toEqual(
      expect.arrayContaining(['high-rhat', 'low-ess']),
    );
  });

  test('saturated trees and stuck chains', async () => {
    const model = new Model().addVariable('x', new Normal(0, [1, 1000]));
    expect(codes(await sample(model, { ...options, mass: 'identity', maxTreeDepth: 4 }))).toContain('max-tree-depth');
    expect(
      codes(await sample(model, { ...options, mass: massFromCovariance([1, 1]), stepSize: 500, nWarmup: 0 })),
    ).toContain('stuck-chain');
  });

  test('a low E-BFMI', async () => {
    const model = new Model()
      .addVariable('v', new Normal(0, 1))
      .addVariable('x', new Normal(0, 'exp(v)'), { shape: 30 });
    expect(codes(await sample(model, { ...options, nSamples: 300 }))).toContain('low-ebfmi');
  });
});

test('predictive draws of a conjugate model have the right moments', async () => {
  const model = new Model({ data: { y: [1, 2, 3] } })
    .addVariable('mu', new Normal(0, 1))
    .observe('y', new Normal('mu', 1));
  expectPosterior(await priorPredictive(model, options), {
    mu: { mean: 0, sd: 1 },
    'y[2]': { mean: 0, sd: Math.SQRT2 },
  });
  expectPosterior(await posteriorPredictive(model, await sample(model, options), options), {
    'y[0]': { mean: 1.5, sd: Math.sqrt(1.25) },
  });
  await expect(priorPredictive(new Model().addVariable('x', new Flat()))).rejects.toThrow(/x, which is not normalised/);
});

test('keep stores some sites, and gives the moments of the rest', async () => {
  const [all, some] = await Promise.all(
    [undefined, ['tau']].map((keep) => sample(eightSchools(), { ...options, keep })),
  );
  expect(some.trace).toEqual({ tau: all.trace.tau });
  const rows = summary(all).filter(({ name }) => name.startsWith('theta'));
  expectClose(
    [some.moments.theta.mean, some.moments.theta.sd],
    [rows.map((row) => row.mean), rows.map((row) => row.sd)],
    1e-12,
  );
  await expect(sample(eightSchools(), { keep: ['thetas'] })).rejects.toThrow(/keep names 'thetas'/);
});

test("CSV has CmdStan's columns and every digit, and no name can be a spreadsheet's formula", async () => {
  const model = new Model()
    .addVariable('=a,"b', new Normal(0, 1))
    .addVariable('m.x', new Normal(0, 1), { shape: [2, 2] });
  const run = await sample(model, { ...options, nSamples: 5, chains: 2 });
  const rows = csvParse(toCSV(run));
  expect(rows.columns.join()).toBe(
    'lp__,accept_stat__,treedepth__,n_leapfrog__,divergent__,energy__,chain__,_a_b,m_x.1.1,m_x.1.2,m_x.2.1,m_x.2.2',
  );
  expect(rows.map((row) => Number(row['m_x.2.1']))).toEqual(run.trace['m.x'].map((draw) => draw[2]));
  expect([...csvParse(toCSV(run, { chain: 1 }))]).toEqual(rows.slice(5));
});
