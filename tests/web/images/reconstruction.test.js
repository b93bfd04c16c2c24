import {
  EllipticalGaussian,
  fitImage,
  ModulatedGaussianRim,
  nrmOIData,
  OIData,
  PointSource,
  PowerLaw,
  render,
  System,
  simulate,
  UniformDisk,
  vltiOIData,
} from 'cobnut/interferometry';
import { expect, test } from 'vitest';
import { correlation, total } from '../../support/images.js';
import { codes, expectClose } from '../../support/statistics.js';

const stations = [
  [0, 0],
  [11, 6],
  [-22, 19],
  [47, -30],
  [-8, -66],
];
const coverage = vltiOIData({ stations, hourAngles: [-3, -1, 1, 3], wavelengths: [2e-6, 2.4e-6], sigmaV2: 0.005 });
const QUICK = { npix: 24, chains: 1, nWarmup: 30, nSamples: 40, maxTreeDepth: 6, seed: 1, workers: 0 };
const likeness = (result, source) => {
  const { npix, pixelScale, mean } = result;
  const truth = render(source, { npix: 2 * npix, fov: npix * pixelScale });
  return correlation({ pixels: mean, pixelScale }, { pixels: truth, pixelScale: pixelScale / 2 }, result.beam);
};

const lopsided = new System({
  body: new UniformDisk({ diam: 9 }),
  spot: new EllipticalGaussian({ fwhm: 3, ratio: 0.6, dra: 4, ddec: 2, flux: 0.4 }),
});
const starless = simulate(lopsided, coverage, { seed: 1 });

test('a scene with no star is recovered, the right way round, and streamed as it improves', async () => {
  const reports = [];
  const result = await fitImage(starless, { ...QUICK, onProgress: (report) => reports.push(report) });
  expect([result.starFraction, result.chi2Red < 1.2]).toEqual([0, true]);
  expect(likeness(result, lopsided)).toBeGreaterThan(0.995);
  expect(likeness({ ...result, mean: result.mean.toReversed() }, lopsided)).toBeLessThan(0.99);
  expectClose(total(result.mean), 1, 1e-9);
  expect(result.sd.every((value) => value > 0)).toBe(true);
  expect(result.draws).toHaveLength(32);
  expect(structuredClone(result)).toEqual(result);

  expect([...new Set(reports.map(({ stage }) => stage))]).toEqual(['start', 'fit', 'sample']);
  expect(
    reports
      .slice(1)
      .every(({ image, npix, fraction }, i) => image.length === npix ** 2 && fraction >= reports[i].fraction),
  ).toBe(true);
  expect(reports.at(-1).fraction).toBe(1);
});

test('a star is found inside a red rim, and errors that are too small are scaled', async () => {
  const flux = new PowerLaw({ ratio: 1, index: 4, wavel0: 2.2e-6 });
  const rim = new ModulatedGaussianRim({ diam: 12, fwhm: 4, inc: 40, pa: 60, azAmps: [0.5], azPas: [0], flux });
  const data = simulate(new System({ star: new PointSource(), rim }), coverage, { seed: 2, noiseScale: 2 });
  const result = await fitImage(data, QUICK);
  expectClose(
    [result.starFraction, result.values['env.flux.index'], result.values['noise.vis_scale']],
    [0.5, 4, 2],
    0.2,
  );
  expect(likeness(result, rim)).toBeGreaterThan(0.98);
  expect(codes(result)).toContain('poor-fit');
});

test('V² that are all 20% too high get a factor of their own', async () => {
  const data = new OIData({ ...starless, vis: starless.vis.map((value) => 1.2 * value) });
  const result = await fitImage(data, {
    ...QUICK,
    star: false,
    method: 'laplace',
    chains: undefined,
    nWarmup: undefined,
    maxTreeDepth: undefined,
  });
  expectClose(result.values.vis_norm, 1.2, 0.05);
  expect(result.chi2Red).toBeLessThan(1.3);
  expect(result.run.samples.vis_norm).toHaveLength(40);
});

test('data that no grey image fits give a rough image and a warning', async () => {
  const [small, large] = [6, 12].map((diam) => simulate(new UniformDisk({ diam }), coverage, { seed: diam }));
  const result = await fitImage([small, large], {
    ...QUICK,
    npix: 16,
    star: false,
    nWarmup: 10,
    nSamples: 10,
    maxTreeDepth: 4,
  });
  expect(result.chi2Red).toBeGreaterThan(10);
  expect(result.warnings[0].message).toMatch(/No image meets the quoted errors.*vis_error = /);
  expectClose(total(result.mean), 1, 1e-9);
});

const masked = simulate(
  new System({ star: new PointSource(), env: new EllipticalGaussian({ fwhm: 300, ratio: 0.5, flux: 0.2 }) }),
  nrmOIData(),
  { seed: 3 },
);
const fixed = { npix: 12, pixelScale: 70, sigma: 1, length: 200, priors: { 'env.flux': 0.2 }, nSamples: 20, seed: 4 };

test('what is given is kept, and workers change nothing', async () => {
  const [here, there] = await Promise.all(
    [0, 2].map((workers) => fitImage(masked, { ...fixed, nWarmup: 20, workers })),
  );
  expect(here).toMatchObject({ npix: 12, pixelScale: 70, sigma: 1, length: 200, starFraction: 1 / 1.2, seed: 4 });
  expect(there).toEqual(here);
});

test('a variational guide can draw the image', async () => {
  const { run, mean } = await fitImage(masked, { ...fixed, method: 'lowRank', nSamples: 200, workers: 0 });
  expect(run.info.guide).toBe('lowRank');
  expectClose(total(mean), 1, 1e-9);
});

test('it can be cancelled, and refuses what it cannot do', async () => {
  const control = new AbortController();
  const onProgress = ({ stage }) => stage === 'fit' && control.abort(new Error('enough'));
  await expect(fitImage(masked, { signal: control.signal, onProgress })).rejects.toThrow('enough');
  await expect(fitImage(masked, { pixels: 3 })).rejects.toThrow(/unknown option 'pixels'/);
  await expect(fitImage(masked, { priors: { flux: 1 } })).rejects.toThrow(/unknown option 'flux'/);
  await expect(fitImage(masked, { star: false, priors: { 'env.flux': 1 } })).rejects.toThrow(/star is false/);
  await expect(fitImage(masked, { method: 'laplace', chains: 2 })).rejects.toThrow(/chains is for method 'nuts'/);
  await expect(fitImage({ ...masked, vis: undefined, dVis: undefined })).rejects.toThrow(/needs squared visibilities/);
});
