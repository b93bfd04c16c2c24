import { fit, gaussNewtonMass, sample, summary, variational } from 'cobnut';
import { EllipticalGaussian, fitImage, readOIFITS, simulate, vltiOIData } from 'cobnut/interferometry';
import { describe, expect, test } from 'vitest';
import { hasShared, sharedBytes } from '../support/files.js';
import { amiRing, contestTruth, correlation } from '../support/images.js';
import { codes, expectClose, expectPosterior, mean, sd } from '../support/statistics.js';

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

describe('the ring seen by AMI', () => {
  const ring = amiRing();

  test('has the reference posterior', async () => {
    const model = ring.model();
    const best = await fit(model);
    const run = await sample(model, {
      init: best,
      mass: gaussNewtonMass(model, best),
      chains: 1,
      nWarmup: 300,
      nSamples: 600,
      keep: ['env.flux', 'env.brightness'],
      seed: 1,
    });
    expect(median(run.stats.nSteps)).toBeLessThanOrEqual(63);
    expect(run.nDivergent).toBeLessThan(6);
    const { flux, fluxEss, imageMean, imageSd } = ring.posterior;
    expectPosterior(run, { 'env.flux': flux }, fluxEss);
    // Faint pixels have heavy tails, so the spread is the reference's, which has more draws.
    const z = summary(run)
      .filter(({ name }) => name.startsWith('env.brightness'))
      .map((row, i) => ((row.mean - imageMean[i]) * row.sd) / imageSd[i] / row.mcse / Math.sqrt(1 + 600 / 4000))
      .filter((_, i) => imageSd[i] > 0);
    // Neighbours are correlated, so there are only some tens of independent pixels.
    expect(Math.abs(mean(z))).toBeLessThan(0.5);
    expectClose(sd(z), 1, 0.35);
  });

  test("gets an honest k̂ from the 'lowRank' guide", async () => {
    const model = ring.model();
    const vi = await variational(model, { start: await fit(model), guide: 'lowRank', nSamples: 500, seed: 1 });
    expect(codes(vi).includes('high-khat')).toBe(vi.info.khat > 0.7);
    expectClose(mean(vi.samples['env.flux']), ring.posterior.flux.mean, 0.02);
  });

  test.each([128, 256])('is sampled with a low-rank mass at %d² pixels', async (npix) => {
    const model = ring.model(npix);
    const best = await fit(model, { tolerance: 0.05 });
    const mass = gaussNewtonMass(model, best.values);
    expect([mass.form, mass.rank < 64]).toEqual(['lowRank', true]);
    const run = await sample(model, {
      init: best.values,
      mass,
      chains: 1,
      nWarmup: 20,
      nSamples: 20,
      keep: ['env.flux'],
      seed: 1,
    });
    expect(median(run.stats.nSteps)).toBeLessThanOrEqual(127);
    expectClose(mean(run.trace['env.flux']), ring.posterior.flux.mean, 0.01);
    expect(run.moments['env.brightness'].mean).toHaveLength(npix ** 2);
  });
});

test('a run that is too long to store gives the same maps from running moments', async () => {
  const coverage = vltiOIData({ wavelengths: [3e-6, 3.5e-6] });
  const data = simulate(new EllipticalGaussian({ fwhm: 5, ratio: 0.6 }), coverage, { seed: 1 });
  const settings = { npix: 32, maxTreeDepth: 6, seed: 1 };
  const stored = await fitImage(data, { ...settings, nSamples: 4096 });
  const running = await fitImage(data, { ...settings, nSamples: 4097 });
  expect([stored.draws.length, running.draws.length]).toEqual([32, 0]);
  // The chains are the same but for their last draws.
  for (const map of ['mean', 'sd']) expectClose([...running[map]], [...stored[map]], 0.01);
});

describe.skipIf(!hasShared)('with no options, fitImage', () => {
  const read = (name, options) => readOIFITS(sharedBytes(`data/oifits/${name}`), options);

  test('recovers the first object of the 2004 contest', async () => {
    const { mean, pixelScale, beam, chi2Red, warnings } = await fitImage(read('contest2004_1.oifits'), { seed: 1 });
    expect([chi2Red < 1.2, warnings]).toEqual([true, []]);
    expect(correlation({ pixels: mean, pixelScale }, contestTruth(), beam)).toBeGreaterThan(0.995);
  });

  test.each([
    ['mirc_epsaur.oifits', {}, false],
    ['merged_mwc275.oifits', { target: ['MWC 275', 'HD163296'] }, true],
  ])('fits %s within its errors', async (name, options, hasStar) => {
    const result = await fitImage(read(name, options), { seed: 1 });
    expect([result.chi2Red < 1.2, result.starFraction > 0]).toEqual([true, hasStar]);
  });
});
