// What the guides get right. variational-api.test.js has the interface, and tests/cpp the derivatives.
import { Flat, fit, HalfCauchy, laplaceCov, Model, MultivariateNormal, Normal, summary, variational } from 'cobnut';
import { BinaryModelCartesian, nrmOIData, sceneModel, simulate } from 'cobnut/interferometry';
import { describe, expect, test } from 'vitest';
import { CURVED, informedGaussian, SWAPPED_BANANA } from '../support/curved.js';
import { ERROR_SCALES, eightSchools, freeBinary, NRM, NRM_START, nrmBinary, SCHOOLS } from '../support/models.js';
import { codes, column, expectClose, mean, sd, Z_LIMIT } from '../support/statistics.js';

const GUIDES = ['bnaf', 'iaf', 'mvn', 'laplace', 'diagonal', 'lowRank'];
const LOG_ROOT_TWO_PI = Math.log(2 * Math.PI) / 2;
const learn = (model, options) => variational(model, { seed: 1, workers: 0, ...options });
const scalar = (logProb) => ({ logProb: ({ x }) => logProb(x) });
/** Z_LIMIT standard errors in the width of so many Gaussian draws, as a share of it. */
const widthError = (draws) => Z_LIMIT / Math.sqrt(2 * draws);

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Correlation 0.9, and widths that differ by a factor of a million. */
const correlated = () =>
  new Model().addVariable(
    'x',
    new MultivariateNormal([3, -2], {
      covariance: [
        [1e6, 0.9],
        [0.9, 1e-6],
      ],
    }),
  );

describe('on a Gaussian', () => {
  test.each(['bnaf', 'iaf', 'mvn', 'laplace'])('%s is exact, and its ELBO is ln Z', async (guide) => {
    const vi = await learn(correlated().potential('offset', '7.5'), { guide, steps: 300, nSamples: 20_000 });
    expect(vi.info.elbo).toBeCloseTo(7.5, 6);
    expect(vi.info.khat).toBe(-Infinity);
    for (const loss of vi.losses) expect(loss).toBeCloseTo(-7.5, 4);
    expectClose([sd(column(vi, 'x[0]')), sd(column(vi, 'x[1]'))], [1e3, 1e-3], widthError(20_000));
    expect([vi.converged, vi.warnings]).toEqual([true, []]);
  });

  test.each(GUIDES)('%s works in one dimension', async (guide) => {
    const model = new Model({ data: { y: [1] } }).addVariable('x', new Normal(0, 3)).observe('y', new Normal('x', 4));
    const vi = await learn(model, { guide });
    expect(vi.info.elbo).toBeCloseTo(-0.02 - Math.log(5) - LOG_ROOT_TWO_PI, 6);
    expectClose(sd(vi.samples.x), 2.4, widthError(2000));
  });

  test('learning from a wrong start does not bias the width', async () => {
    const model = scalar((x) => -(((x - 3) / 2) ** 2) / 2);
    for (let seed = 0; seed < 8; seed++) {
      const { info } = await learn(model, { start: { x: 0 }, guide: 'mvn', initScale: 0.1, nSamples: 1, seed });
      // A width that is wrong by a share e costs e² of the ELBO, so this is e < 1%.
      expect(Math.abs(Math.log(2) + LOG_ROOT_TWO_PI - info.elbo)).toBeLessThan(1e-4);
    }
  });

  test('the diagonal guide has the variance 1 − ρ², and says why that is too small', async () => {
    const vi = await learn(correlated(), { guide: 'diagonal', nParticles: 64, nSamples: 50_000 });
    expectClose(sd(column(vi, 'x[0]')), 1e3 * Math.sqrt(0.19), 0.03);
    expect(vi.info.khat).toBeGreaterThan(0.7);
    expect(vi.warnings).toEqual([{ code: 'high-khat', message: expect.stringContaining('correlated') }]);
  });

  test.each([
    ['curvature rows', 'model', 5000],
    ['its gradient alone', 'plain', 400],
  ])('lowRank finds 30 informed directions from %s', async (_, kind, size) => {
    const { start, scale, logZ, along, [kind]: model } = informedGaussian(size, 30);
    const vi = await learn(model, { start, nSamples: 100 });
    expect(vi.info.guide).toBe('lowRank');
    expect(Math.abs(vi.info.elbo - logZ)).toBeLessThan(0.05);
    const scores = vi.samples.x.flatMap(along);
    expect(Math.abs(mean(scores))).toBeLessThan(Z_LIMIT / Math.sqrt(3000));
    expectClose(sd(scores), 1, widthError(3000));
    const spread = sd(vi.samples.x.flatMap((x) => x.map((entry, i) => entry / scale[i])));
    expectClose(spread, 1, 30 / size);
  });
});

describe('on curved posteriors', () => {
  test.each(Object.entries({ ...CURVED, 'swapped banana': SWAPPED_BANANA }))(
    'the default guide has the widths of the %s, and covers its tails',
    async (_, { model: build, start, logZ, sd: exact }) => {
      const model = build();
      const runs = [];
      for (let seed = 0; seed < 10; seed++) runs.push(await learn(model, { start, seed, nSamples: 50_000 }));
      for (const [name, width] of Object.entries(exact)) {
        expectClose(median(runs.map(({ samples }) => sd(samples[name]))), width, 0.1);
      }
      expect(median(runs.map(({ info }) => info.khat))).toBeLessThan(0.7);
      for (const { info, converged } of runs) {
        expect([info.guide, converged]).toEqual(['bnaf', true]);
        expect(info.logEvidence).toBeCloseTo(logZ, 2);
        expect(info.elbo).toBeLessThan(info.logEvidence);
      }
    },
  );

  test('a Gaussian guide misses the banana and says so, where iaf does not', async () => {
    const { model, start } = CURVED.banana;
    const gaussian = await learn(model(), { start, guide: 'mvn', nSamples: 50_000 });
    expect(sd(gaussian.samples.x)).toBeLessThan(0.6);
    expect(codes(gaussian)).toEqual(['high-khat']);
    const flow = await learn(model(), { start, guide: 'iaf', nSamples: 50_000 });
    expectClose([sd(flow.samples.x), sd(flow.samples.y)], [1, 0.768], 0.05);
  });

  test('a flow travels from a mode that is far from the bulk', async () => {
    const vi = await learn(eightSchools(), { nSamples: 20_000 });
    expectClose([mean(vi.samples.tau), sd(vi.samples.tau), sd(vi.samples.mu)], [3.6, 3.21, 3.31], 0.1);
  });

  test('a centred hierarchy, whose fit runs down the funnel, still finds its bulk', async () => {
    const model = eightSchools();
    const centred = new Model({ data: SCHOOLS })
      .addVariable('mu', new Normal(0, 5))
      .addVariable('tau', new HalfCauchy(5))
      .addVariable('theta', new Normal('mu', 'tau'), { shape: 8 })
      .observe('y', new Normal('theta', 'sigma'));
    const vi = await learn(centred, { start: await fit(centred, { workers: 0 }) });
    expect(vi.info.start).toBe('diagonal');
    expect(vi.info.elbo).toBeGreaterThan((await learn(model)).info.logEvidence - 1);
  });

  test('many small misfits earn a warning, although none makes a heavy tail', async () => {
    const model = new Model().addVariable('x', new Flat(), { shape: 30 }).potential('p', '-x^4');
    const vi = await learn(model, { guide: 'diagonal' });
    expect(codes(vi)).toEqual(['low-efficiency']);
  });

  test('resampling corrects a guide', async () => {
    // ln of a Gamma(4) variate, whose skewness is −0.529.
    const model = new Model().addVariable('x', new Flat()).potential('p', '4 * x - exp(x)');
    const skewness = ({ samples: { x } }) => {
      const [centre, width] = [mean(x), sd(x)];
      return mean(x.map((entry) => ((entry - centre) / width) ** 3));
    };
    const options = { guide: 'mvn', nSamples: 20_000 };
    expect(Math.abs(skewness(await learn(model, options)))).toBeLessThan(Z_LIMIT * Math.sqrt(6 / 20_000));
    const resampled = await learn(model, { ...options, resample: true });
    expect(resampled.samples.x).toHaveLength(20_000);
    expect(skewness(resampled)).toBeLessThan(-0.3);
    expectClose(sd(resampled.samples.x), 0.5327, 0.03);
  });

  test.each([
    ['a narrow kink', (x) => -1e4 * Math.abs(x - 3), Math.SQRT2 / 1e4],
    ['a wide flat top', (x) => -((x / 100) ** 4), 58.14],
  ])('%s, where the Hessian misleads, gets its width', async (_, logProb, width) => {
    const vi = await learn(scalar(logProb), { start: { x: 1 }, nSamples: 20_000 });
    expectClose(sd(vi.samples.x), width, 0.05);
  });
});

describe('on a binary', () => {
  test.each(['bnaf', 'iaf', 'mvn'])('%s matches the reference posterior', async (guide) => {
    const model = nrmBinary();
    const vi = await learn(model, { start: await fit(model, { init: NRM_START }), guide, nSamples: 10_000 });
    expect(vi.converged).toBe(true);
    for (const row of summary(vi)) {
      const reference = NRM.posterior[row.name];
      expect(Math.abs(row.mean - reference.mean) / reference.sd).toBeLessThan(0.1);
      expectClose(row.sd, reference.sd, 0.05);
    }
  });

  test('a good Gaussian guide earns no warning from the noise in k̂', async () => {
    expect((await learn(nrmBinary(), { start: NRM_START, guide: 'mvn' })).warnings).toEqual([]);
  });

  test('guides start at the Laplace approximation, with error terms and gains', async () => {
    const data = simulate(new BinaryModelCartesian(NRM.maximumLikelihood), nrmOIData(), { seed: 0 });
    const model = sceneModel(freeBinary(), data, { noise: ERROR_SCALES, gains: { baseline: 0.005 } });
    const start = await fit(model, { init: NRM_START });
    const { names, covariance } = laplaceCov(model, start);
    const [first, ...others] = await Promise.all(
      ['mvn', 'bnaf', 'iaf', 'lowRank'].map((guide) => learn(model, { start, guide, steps: 0, nSamples: 20_000 })),
    );
    for (const vi of others.slice(0, 2)) expectClose(vi.samples.flux, first.samples.flux, 1e-12);
    for (const vi of [first, others[2]]) {
      const widths = names.map((name) => sd(vi.samples[name]));
      // The delta method is a few per cent off for the error scales, which are log-normal.
      expectClose(
        widths,
        covariance.map((row, i) => Math.sqrt(row[i])),
        0.05 + widthError(20_000),
      );
      expect(vi.info.start).toBe('laplace');
    }
  });
});

describe('constants and edges', () => {
  const banana = (offset) => CURVED.banana.model().potential('offset', `${offset}`);

  test('a constant in the density changes neither the fit nor k̂', async () => {
    const plain = await learn(banana(0), { guide: 'mvn' });
    for (const offset of [1e6, 1500, -1500, -plain.info.elbo]) {
      const vi = await learn(banana(offset), { guide: 'mvn' });
      expect([vi.converged, vi.info.steps]).toEqual([true, plain.info.steps]);
      expect(vi.info.elbo - offset).toBeCloseTo(plain.info.elbo, 4);
      expect(vi.info.khat).toBeCloseTo(plain.info.khat, 2);
      expectClose(vi.samples.y, plain.samples.y, 1e-3, 1);
      // A flow's path magnifies rounding, so only where it ends can be compared.
      const flow = await learn(banana(offset));
      expect(flow.info.elbo - offset).toBeCloseTo(CURVED.banana.logZ, 1);
      expect(flow.converged).toBe(true);
    }
  });

  test.each([0, 1e6])('a loss that is still falling has not converged, with an offset of %d', async (offset) => {
    const model = scalar((x) => offset - (x / 1e3) ** 2 / 2);
    const vi = await learn(model, { start: { x: 0 }, guide: 'mvn', initScale: 1e-3, steps: 500 });
    expect(vi.converged).toBe(false);
    expect(codes(vi)).toContain('not-converged');
  });

  test('draws off a half line are counted and rejected, and do not flatter the ELBO', async () => {
    const vi = await learn(
      scalar((x) => (x > 0 ? -x : -Infinity)),
      { start: { x: 1 } },
    );
    expect(codes(vi)).toContain('non-finite');
    expect(vi.info.nonFinite).toBeGreaterThan(0);
    expect(vi.samples.x).toHaveLength(2000);
    expect(Math.min(...vi.samples.x)).toBeGreaterThan(0);
    expect(Math.abs(vi.info.elbo)).toBeLessThan(0.1);
  });

  test.each([
    ['flat', () => 0],
    ['rising', (x) => x],
  ])('an improper, %s density never passes', async (_, logProb) => {
    const vi = await learn(scalar(logProb), { start: { x: 1 }, steps: 200 });
    expect(codes(vi)).toContain('no-laplace');
    expect(vi.converged && vi.info.khat < 0.7).toBe(false);
  });
});

describe('with several starts', () => {
  const twoPeaks = (gap) =>
    scalar((x) => Math.log(0.8 * Math.exp(-((x - gap) ** 2) / 2) + 0.4 * Math.exp(-2 * (x + gap) ** 2)));
  const shareError = (Z_LIMIT * 0.4) / Math.sqrt(10_000);

  test.each(['bnaf', 'mvn'])('%s weighs modes by evidence, and counts one that is found twice once', async (guide) => {
    const vi = await learn(twoPeaks(6), { start: [{ x: 5 }, { x: -6 }, { x: 7 }], guide, nSamples: 10_000 });
    expectClose(
      vi.modes.map(({ weight }) => weight),
      [0.4, 0.2, 0.4],
      1e-3,
    );
    expectClose(
      vi.modes.map(({ elbo }) => Math.exp(elbo - LOG_ROOT_TWO_PI)),
      [0.8, 0.2, 0.8],
      1e-3,
    );
    expect(vi.info.logEvidence).toBeCloseTo(LOG_ROOT_TWO_PI, 3);
    expect(Math.abs(mean(vi.samples.x.map((x) => Number(x < 0))) - 0.2)).toBeLessThan(shareError);
    expect(vi.mode.map((mode) => mode === 1)).toEqual(vi.samples.x.map((x) => x < 0));
  });

  test('flows that overlap make one posterior', async () => {
    const vi = await learn(twoPeaks(1.5), { start: [{ x: 1.5 }, { x: -1.5 }], nSamples: 10_000, resample: true });
    // 0.8 Φ(−1.5) + 0.2 Φ(3).
    expect(Math.abs(mean(vi.samples.x.map((x) => Number(x < 0))) - 0.2532)).toBeLessThan(shareError);
    expect(vi.info.logEvidence).toBeCloseTo(LOG_ROOT_TWO_PI, 2);
  });

  test("a binary's false minimum gets no weight, and no warning", async () => {
    const vi = await learn(nrmBinary(), { start: [{ dra: -300, ddec: 250, flux: 0.01 }, NRM_START] });
    expect(vi.modes[0].weight).toBeLessThan(1e-6);
    expect(vi.losses).toEqual(vi.modes[1].losses);
    expect(codes(vi)).not.toContain('poor-fit');
  });
});
