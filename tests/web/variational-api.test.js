import { coreInfo, Flat, HalfNormal, Model, Normal, summary, variational } from 'cobnut';
import {
  GaussianDisk,
  nrmOIData,
  PixelImage,
  PointSource,
  System,
  sceneModel,
  simulate,
  TSV,
} from 'cobnut/interferometry';
import { describe, expect, test } from 'vitest';
import { CURVED, informedGaussian } from '../support/curved.js';
import { eightSchools } from '../support/models.js';
import { codes, column, expectClose, sd } from '../support/statistics.js';

const banana = CURVED.banana.model();
const quick = { seed: 1, workers: 0, steps: 100, nSamples: 200 };
const normals = (size) => new Model().addVariable('x', new Normal(0, 1), { shape: size });

describe('the result', () => {
  test('is plain data, keyed like a trace', async () => {
    const vi = await variational(eightSchools(), quick);
    expect(structuredClone(vi)).toEqual(vi);
    expect(Object.keys(vi.samples)).toEqual(['mu', 'tau', 'z', 'theta']);
    expect(vi.samples.theta[7][2]).toBeCloseTo(vi.samples.mu[7] + vi.samples.tau[7] * vi.samples.z[7][2], 10);
    expect(summary(vi)).toHaveLength(18);
    expect([vi.samples.mu.length, vi.losses.length, vi.info.steps, vi.seed]).toEqual([200, 100, 100, 1]);
    expect(vi.modes).toBeUndefined();
  });

  test('depends on the seed, and not on workers or on being watched', async () => {
    const options = { ...quick, start: [{ x: 0 }, { x: 1 }], resample: true };
    const vi = await variational(banana, options);
    expect(await variational(banana.toJSON(), { ...options, workers: 1 })).toEqual(vi);
    expect(await variational(banana, { ...options, liveDraws: 13, onProgress() {} })).toEqual(vi);
    expect((await variational(banana, { ...options, seed: 2 })).samples).not.toEqual(vi.samples);
  });

  test.each([1, 3, 5, 20])('is right with %d particles', async (nParticles) => {
    const vi = await variational(banana, { ...quick, nParticles, steps: 4000, nSamples: 1 });
    expect(vi.info.elbo).toBeGreaterThan(CURVED.banana.logZ - 0.1);
  });

  test('is the same in single precision, to its rounding', async () => {
    const { model, logZ } = informedGaussian(500, 30);
    const vi = await variational(model, { ...quick, nSamples: 1, dtype: 'float32' });
    expect(vi.info.elbo).toBeCloseTo(logZ, 2);
  });

  test("has a plain model's derived quantities", async () => {
    const model = {
      getFreeVariableNames: () => ['x'],
      logProbAndGradient: ({ x }) => ({ logProb: (-x * x) / 2, gradients: { x: -x } }),
      computeDeterministics: ({ x }) => ({ twice: x.map((entry) => 2 * entry) }),
    };
    const { samples } = await variational(model, quick);
    expect(samples.twice).toEqual(samples.x.map((entry) => 2 * entry));
  });
});

describe('the start', () => {
  test('has the width initScale if there are regularisers', async () => {
    const star = new PointSource();
    const data = simulate(new System({ star, disk: new GaussianDisk({ sigma: 30, flux: 0.1 }) }), nrmOIData(), {
      seed: 0,
    });
    const disk = new PixelImage({ npix: 4, pixelScale: 30, flux: 0.1, logBrightness: new Normal(0, 2) });
    const model = sceneModel(new System({ star, disk }), data, { regularizers: [new TSV({ weight: 10 })] });
    const vi = await variational(model, { ...quick, steps: 0, nSamples: 5000, initScale: 0.03 });
    expect(vi.info.start).toBe('diagonal');
    expectClose(sd(column(vi, 'disk.logBrightness[5]')), 0.03, 0.05);
  });

  test('names the coordinates that leave it without curvature', async () => {
    const model = new Model().addVariable('a', new Flat()).addVariable('b', new Flat()).residuals('r', 'a + b');
    const vi = await variational(model, quick);
    expect(vi.warnings[0]).toEqual({ code: 'no-laplace', message: expect.stringMatching(/combination of a.* b/) });
    await expect(variational(model, { ...quick, guide: 'laplace' })).rejects.toThrow(/singular/);
  });

  test("is the exact Hessian for 'laplace', not the Fisher matrix", async () => {
    // The rows' curvature at 0 is 1, and the Hessian adds 4.
    const model = new Model().addVariable('x', new Flat()).residuals('r', '[x, x^2 + 2]');
    const width = async (guide) => sd((await variational(model, { ...quick, guide, steps: 0 })).samples.x);
    expectClose((await width('mvn')) / (await width('laplace')), Math.sqrt(5), 1e-4);
  });
});

describe('size', () => {
  test.each([
    [100, 'bnaf'],
    [300, 'mvn'],
    [4097, 'lowRank'],
  ])('the default guide for %d coordinates is %s', async (size, guide) => {
    const vi = await variational(normals(size), { seed: 1, workers: 0, nSamples: 1 });
    expect([vi.info.guide, codes(vi)]).toEqual([guide, []]);
  });

  test.each(['bnaf', 'iaf', 'mvn', 'laplace'])('%s is refused above 4096 coordinates', async (guide) => {
    await expect(variational(normals(4097), { guide })).rejects.toThrow(/4096.*'lowRank'/);
  });

  test("lowRank's memory is linear in the dimension", async () => {
    const peak = async (size) => {
      const { model } = informedGaussian(size, 30);
      await variational(model, { ...quick, steps: 0, nSamples: 1 });
      const before = coreInfo().allocatedBytes;
      let most = 0;
      const onProgress = () => {
        most = Math.max(most, coreInfo().allocatedBytes - before);
      };
      await variational(model, { ...quick, steps: 20, nSamples: 1, onProgress });
      return most;
    };
    const [small, large] = [await peak(2500), await peak(5000)];
    expect(large / small).toBeLessThan(2.2);
    expect(large / 5000).toBeLessThan(8 * 300);
  });
});

describe('progress', () => {
  test('carries the losses so far, and draws that learn', async () => {
    const reports = [];
    const vi = await variational(banana, { seed: 1, liveDraws: 300, onProgress: (report) => reports.push(report) });
    expect(new Set(reports.map(({ draws }) => draws)).size).toBeGreaterThan(60);
    const fractions = reports.map(({ fraction }) => fraction);
    expect(fractions).toEqual([...fractions].sort((a, b) => a - b));
    expect(fractions.at(-1)).toBeCloseTo(1, 12);
    for (const { step, losses } of reports) expect(losses).toEqual(vi.losses.slice(0, step));
    expect(reports.at(-1).step).toBe(vi.info.steps);
    const [first, last] = [reports.find(({ draws }) => draws), reports.at(-1)];
    expect(first.step).toBe(0);
    expect(first.draws.y).toHaveLength(300);
    expect(sd(last.draws.y)).toBeGreaterThan(1.5 * sd(first.draws.y));
  });

  test.each([0, 1])('can be cancelled, with %d workers, and frees its memory', async (workers) => {
    const cancelled = () => {
      const controller = new AbortController();
      const onProgress = () => controller.abort(new Error('enough'));
      return variational(banana, { steps: 1e6, workers, signal: controller.signal, onProgress });
    };
    await variational(banana, quick);
    const before = coreInfo().allocatedBytes;
    await expect(cancelled()).rejects.toThrow('enough');
    expect(coreInfo().allocatedBytes).toBe(before);
  });

  test("passes on a plain model's exception", async () => {
    let calls = 0;
    const logProb = ({ x }) => {
      if (++calls > 300) throw new RangeError('mine');
      return -x * x;
    };
    await expect(variational({ logProb }, { start: { x: 1 } })).rejects.toThrow(RangeError);
  });
});

test.each([
  [{ guide: 'flow' }, /guide must be one of/],
  [{ num_samples: 5 }, /unknown option 'num_samples'/],
  [{ steps: 1.5 }, /steps must be a whole number/],
  [{ learningRate: 0 }, /learningRate must be a positive number/],
  [{ start: [] }, /start must be a fit/],
  [{ start: [{ s: 1 }, { t: 1 }] }, /names 't'/],
  [{ start: { s: -1 } }, /outside the support/],
  [{ start: { s: NaN } }, /NaN/],
])('refuses %j', async (options, message) => {
  await expect(variational(new Model().addVariable('s', new HalfNormal(1)), options)).rejects.toThrow(message);
});
