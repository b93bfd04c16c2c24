import { Flat, fit, gaussNewtonMass, LogUniform, Model, Normal, Uniform } from 'cobnut';
import {
  Centroid,
  GaussianDisk,
  GaussianField,
  logLikelihood,
  MaxEntropy,
  OIData,
  PixelImage,
  PointSource,
  PowerLaw,
  predict,
  System,
  sceneModel,
  simulate,
  TSV,
  TV,
  vltiOIData,
} from 'cobnut/interferometry';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { picture, total } from '../../support/images.js';
import { codes, expectClose, randomStream } from '../../support/statistics.js';

const MAS = Math.PI / 648e6;
const sharp = vltiOIData({ hourAngles: [-2, 1], wavelengths: [2e-6, 2.3e-6, 2.6e-6] });
const coverage = (bandwidth) => new OIData({ ...sharp, bandwidth });
const radians = (degrees) => (degrees * Math.PI) / 180;
const turned = (x, y, degrees) => {
  const [c, s] = [Math.cos(radians(degrees)), Math.sin(radians(degrees))];
  return [x * c + y * s, y * c - x * s];
};

function expectSameVisibilities(actual, expected, tolerance) {
  expectClose([actual.re, actual.im], [expected.re, expected.im], tolerance, 1);
}

test('an image of one lit pixel is a point source there, whether rotated, shifted or smeared', () => {
  const within = (size) => fc.oneof(fc.constant(0), fc.double({ min: -size, max: size, noNaN: true }));
  const cases = fc.record({
    npix: fc.integer({ min: 1, max: 24 }),
    place: fc.nat(),
    rotation: within(360),
    dra: within(60),
    ddec: within(60),
    bandwidth: fc.constantFrom(undefined, 1e-8, 2e-7),
  });
  const property = fc.property(cases, ({ npix, place, rotation, dra, ddec, bandwidth }) => {
    const lit = place % npix ** 2;
    const logBrightness = Array.from({ length: npix ** 2 }, (_, i) => (i === lit ? 0 : -Infinity));
    const [x, y] = turned(
      picture(npix, 1.3, (east) => east)[lit],
      picture(npix, 1.3, (_, north) => north)[lit],
      rotation,
    );
    const image = new PixelImage({ npix, pixelScale: 1.3, rotation, dra, ddec, logBrightness });
    const point = new PointSource({ dra: dra + x, ddec: ddec + y });
    expectSameVisibilities(predict(image, coverage(bandwidth)), predict(point, coverage(bandwidth)), 1e-9);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each([
  [64, 0.3],
  [65, 1.2],
  [64, 5],
])('at 20,000 scattered points, the transform of %d² pixels of %d mas is good to 1e-6', (npix, pixelScale) => {
  const random = randomStream(npix);
  const [u, v] = [0, 1].map(() => Array.from({ length: 20_000 }, () => 300 * random.uniform() - 150));
  const data = new OIData({ u, v, wavel: 2e-6, vis: u.map(() => 1), dVis: 0.1 });
  // A corner pixel is the worst case, and every image is an average of single pixels.
  for (const lit of [0, npix * 20 + 7]) {
    const support = Array.from({ length: npix ** 2 }, (_, i) => i === lit);
    const [dra, ddec] = [(x) => x, (_, y) => y].map((f) => picture(npix, pixelScale, f)[lit]);
    const phases = u.map((_, i) => (-2 * Math.PI * MAS * (u[i] * dra + v[i] * ddec)) / 2e-6);
    const expected = { re: phases.map(Math.cos), im: phases.map(Math.sin) };
    expectSameVisibilities(predict(new PixelImage({ npix, pixelScale, support }), data), expected, 1e-6);
  }
});

describe('a Gaussian field', () => {
  const data = simulate(new GaussianDisk({ sigma: 1 }), sharp, { seed: 1 });
  async function logImage(npix, field, latent) {
    const model = sceneModel(new PixelImage({ npix, pixelScale: 1, logBrightness: new GaussianField(field) }), data);
    const { values } = await fit(model, { init: { 'logBrightness.latent': latent }, maxSteps: 0, workers: 0 });
    const logs = values.brightness.map(Math.log);
    return logs.map((value) => value - total(logs) / logs.length);
  }
  const unit = (size, index) => Array.from({ length: size }, (_, i) => Number(i === index));

  test('has the published first mode', async () => {
    const row = [0.74534055, 0.30873016, -0.30873016, -0.74534055];
    expectClose(await logImage(4, { length: 2 }, unit(16, 1)), [row, row, row, row], 1e-7);
  });

  test.each([5, 6])('of %d² pixels is its cosine series, with two lengths and a template', async (n) => {
    const latent = randomStream(n).normals(n * n);
    const mean = picture(n, 1, (x, y) => Math.max(0, x + 2 * y + 1));
    const laplacian = (j) => 4 * Math.sin((Math.PI * j) / (2 * n)) ** 2;
    const power = latent.map((_, m) => (m ? (1 + 9 * laplacian(Math.floor(m / n)) + laplacian(m % n) / 4) ** -3 : 0));
    const wave = (j, r) => Math.sqrt((j ? 2 : 1) / n) * Math.cos((Math.PI * j * (r + 0.5)) / n);
    const logs = Array.from(mean, (template, i) => {
      const term = (z, m) => z * Math.sqrt(power[m]) * wave(Math.floor(m / n), Math.floor(i / n)) * wave(m % n, i % n);
      return (
        (1.5 * n * total(latent.map(term))) / Math.sqrt(total(power)) + Math.log(template / Math.max(...mean) + 0.01)
      );
    });
    const actual = await logImage(n, { sigma: 1.5, length: [3, 0.5], order: 3, mean, meanFloor: 0.01 }, latent);
    expectClose(
      actual,
      logs.map((value) => value - total(logs) / logs.length),
      1e-12,
      1,
    );
  });

  test('warns under a Gauss–Newton mass only if its hyperparameters are free', () => {
    const latent = Array(64).fill(0.1);
    const warned = (field, values) => {
      const model = sceneModel(
        new PixelImage({ npix: 8, pixelScale: 1, logBrightness: new GaussianField(field) }),
        data,
      );
      return codes(gaussNewtonMass(model, { 'logBrightness.latent': latent, ...values })).includes(
        'free-hyperparameters',
      );
    };
    expect(warned({ sigma: 2, length: 2 })).toBe(false);
    expect(warned({ sigma: new LogUniform(0.1, 10), length: 2 }, { 'logBrightness.sigma': 1 })).toBe(true);
    expect(warned({ length: [2, new Uniform(1, 5)] }, { 'logBrightness.length[1]': 2 })).toBe(true);
  });
});

function expectGradient(model, values, seed) {
  const random = randomStream(seed);
  const { gradients } = model.logProbAndGradient(values);
  for (const [name, value] of Object.entries(values)) {
    const direction = random.normals([value].flat().length);
    const at = (step) => model.logProb({ ...values, [name]: [value].flat().map((x, i) => x + step * direction[i]) });
    const slope = total([gradients[name]].flat().map((g, i) => g * direction[i]));
    expectClose(slope, (at(1e-6) - at(-1e-6)) / 2e-6, 1e-5, 1);
  }
}

test.each([
  ['few points', coverage(), 9, 20],
  ['many smeared points', new OIData({ ...vltiOIData(), bandwidth: 1e-7 }), 32, 20],
  ['a free rotation', coverage(1e-7), 10, new Uniform(0, 90)],
])(
  'with %s, a chromatic scene has the likelihood of its fixed form, and the right gradient',
  (_, where, npix, rotation) => {
    const scene = ({ sigma, length, index, dra, rotation, latent }) => {
      const logBrightness = new GaussianField({ sigma, length, latent });
      const flux = new PowerLaw({ ratio: 0.4, index });
      const env = new PixelImage({ npix, pixelScale: 0.8, rotation, dra, flux, logBrightness });
      return new System({ star: new PointSource(), env });
    };
    const latent = randomStream(2).normals(npix ** 2);
    const truth = scene({ sigma: 1.2, length: 2, index: 1, dra: 2, rotation: 20, latent });
    const data = simulate(truth, where, { seed: 3 });
    const wide = new Uniform(0, 10);
    const model = sceneModel(scene({ sigma: wide, length: wide, index: wide, dra: wide, rotation }), data);
    const values = {
      'env.logBrightness.sigma': 1.2,
      'env.logBrightness.length': 2,
      'env.logBrightness.latent': latent,
      'env.flux.index': 1,
      'env.dra': 2,
      ...(rotation !== 20 && { 'env.rotation': 20 }),
    };
    const prior =
      -total(latent.map((z) => (z * z + Math.log(2 * Math.PI)) / 2)) - Math.log(rotation === 20 ? 1e4 : 9e5);
    expectClose(model.logProb(values) - prior, logLikelihood(truth, data), 1e-6);
    expectGradient(model, values, 4);
    expect(Model.fromJSON(JSON.stringify(model)).logProb(values)).toBe(model.logProb(values));
  },
);

describe('regularizers', () => {
  const n = 7;
  const truth = new GaussianDisk({ sigma: 1.2 });
  const data = simulate(truth, vltiOIData({ wavelengths: [2e-6, 2.4e-6] }), { seed: 1 });
  const image = new PixelImage({ npix: n, pixelScale: 1.5, rotation: 30, dra: 0.5, logBrightness: new Flat() });
  const logBrightness = randomStream(5).normals(n * n);
  const b = logBrightness.map((value) => Math.exp(value) / total(logBrightness.map(Math.exp)));
  const steps = (flipRows, flipColumns) => {
    const at = (r, c) =>
      Math.min(r, c) < 0 || Math.max(r, c) >= n ? 0 : b[(flipRows ? n - 1 - r : r) * n + (flipColumns ? n - 1 - c : c)];
    return Array.from({ length: (n + 1) ** 2 }, (_, i) => {
      const [r, c] = [Math.floor(i / (n + 1)) - 1, (i % (n + 1)) - 1];
      return (at(r, c + 1) - at(r, c)) ** 2 + (at(r + 1, c) - at(r, c)) ** 2;
    });
  };
  const prior = picture(n, 1, (x) => 5 + x);
  const [x, y] = turned(...[(x) => x, (_, y) => y].map((f) => total(picture(n, 1.5, f).map((at, i) => at * b[i]))), 30);
  const softened = [0, 1, 2, 3]
    .flatMap((flip) => steps(flip & 1, flip & 2))
    .map((s) => Math.sqrt(s + (0.1 / n ** 2) ** 2));

  test.each([
    ['TSV', new TSV({ weight: 30 }), 30 * total(steps())],
    ['TV', new TV({ weight: 30, epsilon: 0.1 }), (30 * total(softened)) / 4],
    ['MaxEntropy', new MaxEntropy({ weight: 30 }), 30 * total(b.map((value) => value * Math.log(value * n * n)))],
    [
      'MaxEntropy with a prior',
      new MaxEntropy({ weight: 3, prior }),
      3 * total(b.map((value, i) => value * Math.log((value * total(prior)) / prior[i]))),
    ],
    ['Centroid', new Centroid({ sigma: 0.2 }), ((x + 0.5) ** 2 + y ** 2) / 0.08],
  ])('%s is its formula', (_, regularizer, penalty) => {
    const model = sceneModel(image, data, { regularizers: [regularizer] });
    expectClose(sceneModel(image, data).logProb({ logBrightness }) - model.logProb({ logBrightness }), penalty, 1e-8);
    expectGradient(model, { logBrightness }, 6);
  });

  test.each([
    ['TSV', new TSV({ weight: 3000 })],
    ['TV', new TV({ weight: 100 })],
    ['MaxEntropy', new MaxEntropy({ weight: 20 })],
  ])('free pixels on a support converge to a fit under %s', async (_, regularizer) => {
    const support = picture(16, 0.7, (x, y) => Math.hypot(x, y) < 5.6);
    const free = new PixelImage({ npix: 16, pixelScale: 0.7, support, logBrightness: new Flat() });
    const model = sceneModel(free, data, { regularizers: [regularizer, new Centroid({ sigma: 0.1 })] });
    const init = { logBrightness: picture(16, 0.7, (x, y) => -(x * x + y * y) / 4) };
    const { converged, info, values } = await fit(model, { init, workers: 0 });
    expect([converged, info.chi2Red < 1.3]).toEqual([true, true]);
    expect(total(values.brightness.filter((_, i) => !support[i]))).toBe(0);
    const spread = total(picture(16, 0.7, (x, y) => x * x + y * y).map((r2, i) => r2 * values.brightness[i]));
    expectClose(Math.sqrt(spread / 2), 1.2, 0.15);
  });

  test('go to the image that they name', () => {
    const free = () => new PixelImage({ npix: n, pixelScale: 1, logBrightness: new Normal(0, 1) });
    const at = (regularizers) =>
      sceneModel(new System({ a: free(), b: free() }), data, { regularizers, prefix: 'x.' }).logProb({
        'x.a.logBrightness': logBrightness,
        'x.b.logBrightness': Array(n * n).fill(0),
      });
    expectClose(at([]) - at([new TSV({ weight: 30, path: 'a' })]), 30 * total(steps()), 1e-8);
    expect(() => at([new TSV({ weight: 1, path: 'c' })])).toThrow(
      /for the image 'c', but the free images are 'a', 'b'/,
    );
    expect(() => sceneModel(truth, data, { regularizers: [new TV({ weight: 1 })] })).toThrow(/needs a PixelImage/);
  });
});

test.each([
  [{ npix: 2000 }, /npix must be a whole number from 1 to 1024/],
  [{ support: [1, 1] }, /support has 2 entries, but the image has 3 × 3/],
  [{ support: Array(9).fill(false) }, /support holds no pixel/],
  [{ logBrightness: Array(9).fill(-Infinity) }, /must be finite at some pixel/],
  [{ logBrightness: new GaussianField({ length: 1 }) }, /needs fixed numbers, but logBrightness.latent/],
  [
    { logBrightness: new GaussianField({ length: 1, latent: Array(9).fill(0), mean: Array(9).fill(0) }) },
    /positive peak/,
  ],
  [{ pixelScale: 1e4 }, /smaller image, or smearing: false/],
])('a bad image is refused: %#', (parameters, message) => {
  expect(() => predict(new PixelImage({ npix: 3, pixelScale: 1, ...parameters }), coverage(1e-7))).toThrow(message);
});
