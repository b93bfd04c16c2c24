import { HalfNormal, Normal, summary, Uniform } from 'cobnut';
import {
  amiOIData,
  binarySource,
  chi2,
  contrastLimits,
  fitBinary,
  nrmOIData,
  OIData,
  PointSource,
  predict,
  searchBinary,
  vltiOIData,
} from 'cobnut/interferometry';
import { describe, expect, test } from 'vitest';
import { misjudged, observed, pixelPosition, realData, withoutCompanion, withoutPhases } from '../support/binaries.js';
import { hasShared } from '../support/files.js';
import { expectAxCirPosterior } from '../support/models.js';
import { codes, expectClose, mean, randomStream, sd, Z_LIMIT } from '../support/statistics.js';

const quick = { seed: 1, workers: 0, chains: 2, nSamples: 400 };
const MASK = nrmOIData();
const ARRAY = vltiOIData({ wavelengths: [3e-6, 3.3e-6, 3.6e-6], sigmaV2: 0.01, sigmaPhase: 0.5 });
const WIDE = { dra: 120, ddec: -80, flux: 0.03 };
const CLOSE = { dra: 12, ddec: -7, flux: 0.03 };
const STAR = { dra: 0, ddec: 0, flux: 0 };

function expectRecovered({ trace }, truth) {
  for (const [name, value] of Object.entries(truth))
    expect(Math.abs(mean(trace[name]) - value) / sd(trace[name]), `|z| of ${name}`).toBeLessThan(Z_LIMIT);
}

const freeNames = (run) => run.sites.filter((site) => site.free).map((site) => site.name);
const distance = (a, b) => Math.hypot(a.dra - b.dra, a.ddec - b.ddec);

describe('fitBinary', () => {
  test('finds a companion and its error scales, and reports as it goes', async () => {
    const data = misjudged(observed(CLOSE, ARRAY, 1), 0.5, 2);
    const [reports, batches] = [[], []];
    const result = await fitBinary(data, {
      ...quick,
      onProgress: (p) => reports.push(p),
      onDraws: (b) => batches.push(b),
    });
    expect(result).toMatchObject({ detected: true, seed: 1, warnings: [], modes: [{ weight: 1 }] });
    expectRecovered(result.run, { ...CLOSE, sep: 13.892, pa: 120.26, 'noise.vis_scale': 2, 'noise.phi_scale': 0.5 });
    expect(freeNames(result.run)).toEqual(['dra', 'ddec', 'flux', 'noise.vis_scale', 'noise.phi_scale']);
    expectClose(result.candidates[0].dDra, sd(result.run.trace.dra), 0.2);

    const { map } = result;
    const brightest = map.values.indexOf(Math.max(...map.values.filter(Number.isFinite)));
    expect(distance(pixelPosition(map, brightest), CLOSE)).toBeLessThan(map.pixelScale);
    expect([map.dra[0], map.ddec[0], map.values[0]]).toEqual([result.maxSep, result.maxSep, NaN]);
    expect(chi2(binarySource(result.modes[0].fit.values), data).total).toBeLessThan(
      chi2(new PointSource(), data).total / 5,
    );

    expect([...new Set(reports.map((report) => report.stage))]).toEqual(['search', 'fit', 'sample']);
    const fractions = reports.map((report) => report.fraction);
    expect(fractions).toEqual([...fractions].sort((a, b) => a - b));
    expect(fractions.at(-1)).toBe(1);
    expect(batches.flatMap((batch) => batch.trace.dra)).toEqual(result.run.trace.dra);
  });

  test('gives plain data, the same with any workers, and can be cancelled', async () => {
    const data = observed(WIDE, MASK, 2);
    const result = await fitBinary(data, quick);
    expect(await fitBinary(structuredClone(data), { ...quick, workers: 2 })).toEqual(structuredClone(result));
    const stop = new AbortController();
    const cancelled = fitBinary(data, {
      ...quick,
      signal: stop.signal,
      onProgress: () => stop.abort(new Error('enough')),
    });
    await expect(cancelled).rejects.toThrow('enough');
  });

  test('fits the diameters that are resolved', async () => {
    const truth = { ...CLOSE, flux: 0.4, 'primary.diam': 4, 'secondary.diam': 2.5 };
    expectRecovered((await fitBinary(observed(truth, ARRAY, 3), quick)).run, truth);
  });

  test('uses heavy tails where there are outliers', async () => {
    const good = observed(CLOSE, ARRAY, 4);
    const data = new OIData({ ...good, vis: good.vis.map((x, i) => (i % 29 === 0 ? x + 3 : x)) });
    const { detected, run } = await fitBinary(data, quick);
    expect([detected, freeNames(run).at(-1)]).toEqual([true, 'likelihood.studentT']);
    expectRecovered(run, CLOSE);
    expect(sd(run.trace.flux)).toBeLessThan(0.001);
  });

  test('weights mirror images by their evidence, and never averages them', async () => {
    // V² cannot tell the two apart, so their weights are those of the prior.
    const priors = { dra: new Normal(50, 100) };
    const result = await fitBinary(withoutPhases(observed({ ...WIDE, flux: 0.1 }, MASK, 5)), { ...quick, priors });
    const [near, far] = result.modes;
    expect([result.modes.length, codes(result)]).toEqual([2, ['several-modes']]);
    expect(distance(near, { dra: -far.dra, ddec: -far.ddec })).toBeLessThan(0.1);
    expect(Math.abs(Math.log(near.weight / far.weight) - near.dra / 100)).toBeLessThan(0.15);
    expect(result.run.stats.mode).toEqual(result.run.trace.dra.map((dra) => (dra > 0 ? 0 : 1)));
    expectClose(mean(result.run.stats.mode), far.weight, 0.01, 1);
    const rows = summary(result.run).filter((row) => row.name.startsWith('dra'));
    expect(rows.map((row) => [row.name, Math.round(row.mean / 120)])).toEqual([
      ['dra', 1],
      ['dra (mode 1)', -1],
    ]);
  });

  test('follows a ridge, and says so', async () => {
    const line = vltiOIData({
      stations: [
        [0, 0],
        [10, 10],
        [35, 35],
        [70, 70],
      ],
      latitude: -50,
      hourAngles: [0],
      sigmaV2: 0.01,
    });
    const result = await fitBinary(observed({ ...CLOSE, flux: 0.1 }, line, 6), {
      ...quick,
      chains: 4,
      nSamples: 1000,
      maxSep: 40,
    });
    const { dra, ddec } = result.run.trace;
    expect([result.detected, result.modes.length, codes(result)]).toEqual([true, 1, ['ridge']]);
    expectRecovered({ trace: { across: dra.map((x, i) => x + ddec[i]) } }, { across: 5 });
    expect(sd(dra)).toBeGreaterThan(10);
  });

  test('averages channels that are finer than it can use, and loses nothing', async () => {
    const wavelengths = Array.from({ length: 200 }, (_, i) => 3e-6 * (1 + i / 4000));
    const data = observed(CLOSE, vltiOIData({ wavelengths, hourAngles: [-2, 0, 2] }), 7);
    const result = await fitBinary(data, { ...quick, maxSep: 25 });
    expect(result.data.nVis).toBeLessThan(data.nVis / 10);
    expectRecovered(result.run, CLOSE);
    const step = 1e-3;
    const at = (change) => chi2(binarySource({ ...CLOSE, flux: CLOSE.flux + change }), data).total;
    expectClose(sd(result.run.trace.flux), step / Math.sqrt((at(step) + at(-step)) / 2 - at(0)), 0.2);
  });

  test('takes priors by name, and a uniform one confines the search', async () => {
    const data = observed(WIDE, MASK, 8);
    const priors = { 'primary.diam': 5, 'secondary.diam': new HalfNormal(5), 'noise.phi_scale': 1 };
    const { run } = await fitBinary(data, { ...quick, priors, likelihood: { studentT: 10 } });
    expect(freeNames(run)).toEqual(['dra', 'ddec', 'flux', 'secondary.diam', 'noise.vis_scale']);
    expect(new Set(run.trace['primary.diam'])).toEqual(new Set([5]));
    const [all, box] = [
      await searchBinary(data),
      await searchBinary(data, { priors: { dra: new Uniform(100, 140), ddec: new Uniform(-100, -60) } }),
    ];
    expect(distance(all.candidates[0], box.candidates[0])).toBeLessThan(0.2);

    expect(
      box.map.values.every((gain, pixel) => Number.isNaN(gain) || distance(pixelPosition(box.map, pixel), WIDE) < 29),
    ).toBe(true);
  });

  test('says when there is no companion', async () => {
    const result = await fitBinary(misjudged(observed(STAR, MASK, 9), 0.1, 0.1), quick);
    expect([result.detected, codes(result)]).toEqual([false, ['poor-fit', 'not-detected']]);
    expectRecovered(result.run, { 'noise.vis_scale': 10, 'noise.phi_scale': 10 });
  });

  test.each([
    [MASK, { maxsep: 10 }, /unknown option 'maxsep'/],
    [MASK, { maxSep: 1e6 }, /past the limit of 256 of the finest fringes/],
    [MASK, { priors: { diam: 1 } }, /unknown option 'diam'/],
    [MASK, { priors: { dra: 1 } }, /dra must be a distribution/],
    [MASK, { maxSep: 50, priors: { dra: new Uniform(100, 200) } }, /allow no position/],
    [MASK, { smearing: true }, /needs data with channel widths/],
    [{ u: [1, 2], v: [0, 1], wavel: 1e-6, vis: [1, 1], dVis: 0.1 }, {}, /at least 6 independent data/],
  ])('refuses bad input (%#)', async (data, options, message) => {
    await expect(fitBinary(data, { workers: 0, ...options })).rejects.toThrow(message);
  });
});

describe('searchBinary', () => {
  const search = (data, options) => searchBinary(data, { workers: 0, ...options });

  test('sets its field by smearing, and stops short of the aliases of a mask', async () => {
    const longest = Math.max(...ARRAY.u.map((u, i) => Math.hypot(u, ARRAY.v[i]) / ARRAY.wavel[i]));
    const smeared = new OIData({ ...ARRAY, bandwidth: ARRAY.wavel.map((wavel) => wavel / 15) });
    const far = { dra: -50, ddec: 35, flux: 0.05 };
    const { maxSep, candidates } = await search(observed(far, smeared, 1));
    expectClose(maxSep, (15 * 648e6) / Math.PI / longest, 1e-9);
    expectClose([candidates[0].dra, candidates[0].ddec, candidates[0].flux], Object.values(far), 0.1);
    // The mask's holes are on a triangular lattice of 1.32 m.
    expectClose((await search(MASK)).maxSep, (4.3e-6 * 648e6) / Math.PI / (Math.sqrt(3) * 1.32), 1e-3);
  });

  test.each([
    { dra: -7.5, ddec: 12.3, flux: 0.97, 'primary.diam': 5, 'secondary.diam': 5 },
    { dra: 1.3, ddec: -2.6, flux: 0.9 },
    { dra: 20, ddec: 15, flux: 0.5, 'primary.diam': 7, 'secondary.diam': 4 },
    { dra: 20, ddec: 15, flux: 0.004, 'primary.diam': 8 },
  ])('finds a companion that misleads the fit of a single star (%#)', async (truth) => {
    const { detected, candidates } = await search(observed(truth, ARRAY, 2), { maxSep: 40 });
    expect([detected, distance(candidates[0], truth) < 0.5]).toEqual([true, true]);
  });

  test('is not fooled by errors that channels share, or by a wrong normalisation', async () => {
    const shared = { gains: { baseline: 0.03 }, closureOffsets: { baseline: 0.03 } };
    const coverage = vltiOIData({ sigmaV2: 0.01, sigmaPhase: 0.5 });
    const correlated = observed(STAR, coverage, 3, shared);
    const plain = observed(STAR, ARRAY, 4);
    for (const data of [correlated, new OIData({ ...plain, vis: plain.vis.map((x) => 0.9 * x) })]) {
      expect((await search(data, { maxSep: 30, systematics: false })).significance).toBeGreaterThan(3);
      expect((await search(data, { maxSep: 30 })).significance).toBeLessThan(3);
    }
    expect((await search(observed({ ...CLOSE, flux: 0.05 }, coverage, 3, shared), { maxSep: 30 })).detected).toBe(true);
  });

  test("is not fooled near a star's nulls by small errors in the wavelengths", async () => {
    const wavelengths = Array.from({ length: 6 }, (_, i) => (1.53 + 0.05 * i) * 1e-6);
    const coverage = vltiOIData({ wavelengths, sigmaPhase: 0.5 });
    for (let seed = 0; seed < 6; seed++) {
      const { normal } = randomStream(seed);
      const stretch = new Map(Array.from(coverage.frame, (frame) => [frame, 1 + 0.005 * normal()]));
      const actual = new OIData({
        ...coverage,
        wavel: coverage.wavel.map((x, i) => x * stretch.get(coverage.frame[i])),
      });
      const { vis } = predict(binarySource({ ...STAR, 'primary.diam': 9 }), actual);
      const precise = new OIData({ ...actual, dVis: vis.map((x) => 0.02 * x + 1e-5) });
      const seen = (values) =>
        new OIData({ ...observed({ ...values, 'primary.diam': 9 }, precise, seed), wavel: coverage.wavel });
      expect((await search(seen(STAR), { maxSep: 40 })).detected).toBe(false);
      const { detected, candidates } = await search(seen({ ...CLOSE, flux: 0.01 }), { maxSep: 40 });
      expect([detected, distance(candidates[0], CLOSE) < 0.5]).toEqual([true, true]);
    }
  });

  test('warns when no binary fits, as with data that are not calibrated', async () => {
    const raw = observed(STAR, vltiOIData({ sigmaV2: 0.005 }), 1, { gains: { baseline: 0.2 } });
    expect(codes(await search(raw, { maxSep: 20 }))).toContain('poor-fit');
  });

  test('reads linear modes, and closure phases alone', async () => {
    const modes = observed({ ...WIDE, flux: 0.01 }, amiOIData({ pitch: 0.8 }), 5);
    const phases = new OIData({ ...observed({ ...WIDE, flux: 0.1 }, MASK, 5), vis: [], dVis: [] });
    for (const data of [modes, phases]) {
      const [best] = (await search(data, { maxSep: 250 })).candidates;
      expect(distance(best, WIDE)).toBeLessThan(Z_LIMIT * Math.hypot(best.dDra, best.dDdec));
      expect(best.dDra).toBeLessThan(5);
    }
  });

  test('warns of a companion at the edge, and of data from several epochs', async () => {
    expect(codes(await search(observed(WIDE, MASK, 6), { maxSep: 135 }))).toEqual(['edge-of-field']);
    const nights = vltiOIData({ nights: [60000, 60030], wavelengths: [3e-6] });
    expect(codes(await search(nights, { maxSep: 10 }))).toEqual(['several-epochs']);
  });
});

describe('contrastLimits', () => {
  const data = observed(STAR, MASK, 1);
  const asPublished = {
    workers: 0,
    systematics: false,
    priors: { 'primary.diam': 0, 'noise.vis_scale': 1, 'noise.phi_scale': 1 },
  };
  const misfit = (values, of = data) => chi2(binarySource(values), of).total;
  /** scipy.stats.chi2.isf(2 * norm.sf(sigma), 36) / 36 */
  const RATIO = { 3: 1.7806, 5: 2.58977 };
  const somePixels = ({ map }) =>
    [320, 760, 1150, 1890].map((pixel) => ({ ...pixelPosition(map, pixel), flux: map.values[pixel] }));

  test.each([3, 5])("Absil's is where a binary fits worse by %iσ", async (sigma) => {
    for (const limit of somePixels(await contrastLimits(data, { ...asPublished, method: 'absil', sigma })))
      expectClose(misfit(limit) / misfit(STAR), RATIO[sigma], 0.02);
  });

  test('injection is where an added companion would make the star fit worse by 3σ', async () => {
    for (const limit of somePixels(await contrastLimits(data, asPublished))) {
      const signal = predict(binarySource(limit), data);
      const added = new OIData({
        ...data,
        vis: data.vis.map((x, i) => x + signal.vis[i] - 1),
        phi: data.phi.map((x, i) => x + signal.phi[i]),
      });
      expectClose(misfit(STAR, added) / misfit(limit, added), RATIO[3], 0.02);
    }
  });

  test("Ruffio's is a quantile of the flux's posterior", async () => {
    // The method takes the signal to be linear in the flux, which beside the star it is not.
    const limits = somePixels(await contrastLimits(data, { ...asPublished, method: 'ruffio', sigma: 1 }));
    for (const limit of limits.filter(({ flux }) => flux < 0.005)) {
      const density = Array.from({ length: 60 }, (_, i) =>
        Math.exp(-misfit({ ...limit, flux: ((i + 0.5) * limit.flux) / 12 }) / 2),
      );
      expectClose(mean(density.slice(0, 12)) / (5 * mean(density)), 0.8413, 0.005);
    }
  });

  test('takes out a detected companion first, and ignores a wrong scale of the errors', async () => {
    const options = { workers: 0, maxSep: 30 };
    const alone = await contrastLimits(observed(STAR, ARRAY, 2), options);
    const beside = await contrastLimits(misjudged(observed(CLOSE, ARRAY, 2), 3, 0.3), options);
    expect([alone.removed, codes(beside)]).toEqual([null, ['companion-removed']]);
    expect(distance(beside.removed, CLOSE)).toBeLessThan(0.3);
    expectClose(beside.curve.flux.slice(3), alone.curve.flux.slice(3), 0.15);
    const { sep, flux, q16, q84, deltaMag } = alone.curve;
    expect(sep.every((at, i) => at < 30 && q16[i] <= flux[i] && flux[i] <= q84[i])).toBe(true);
    expectClose(
      deltaMag.map((magnitudes) => 10 ** (-0.4 * magnitudes)),
      flux,
      1e-12,
    );
    expect(flux[0]).toBeGreaterThan(3 * flux.at(-1));
  });
});

describe.skipIf(!hasShared)('real files, with no options', () => {
  const fitted = (data) => fitBinary(data, { seed: 1 });
  const expectNear = (run, expected) => {
    for (const [name, [value, tolerance]] of Object.entries(expected))
      expect(Math.abs(mean(run.trace[name]) - value), name).toBeLessThan(tolerance);
  };

  test('AX Cir has the reference posterior, and nothing once its companion is removed', async () => {
    const data = realData('pionier_axcir.oifits');
    const result = await fitted(data);
    expect([result.detected, result.modes.length, result.warnings]).toEqual([true, 1, []]);
    const { sep: _sep, pa: _pa, ...trace } = result.run.trace;
    expectAxCirPosterior({ ...result.run, trace });
    for (const values of [result.modes[0].fit.values, { dra: 6.23, ddec: -28.51, flux: 0.009, 'primary.diam': 0.82 }])
      expect((await searchBinary(withoutCompanion(data, values))).significance).toBeLessThan(3);
  });

  test('94 Aqr is a point with both files, and a ridge with the first', async () => {
    const both = await fitted(realData('matisse_94aqr_1.fits', 'matisse_94aqr_2.fits'));
    expect([both.detected, both.modes.length]).toEqual([true, 1]);
    expectNear(both.run, { dra: [19.047, 0.1], ddec: [-152.367, 0.1], flux: [0.094, 0.003] });
    const first = await fitted(realData('matisse_94aqr_1.fits'));
    expect(codes(first)).toContain('ridge');
    expect(sd(first.run.trace.dra)).toBeGreaterThan(20);
  });

  test('the NIRISS simulation is a binary, and ν Hor is not', async () => {
    const { detected, run } = await fitted(realData('niriss_simbinary.oifits'));
    expect(detected).toBe(true);
    expectNear(run, { sep: [147.7, 1.4], pa: [46.6, 0.7], flux: [0.004, 0.0002] });
    expect((await fitted(realData('niriss_nuhor.oifits'))).detected).toBe(false);
  });

  test.each(['123', '36', '134', '2368', '1234678'])('α Cen A is single in its files %s', async (files) => {
    const data = realData(...[...files].map((file) => `alphacena/pionier_alphacena_${file}.fits`));
    expect((await searchBinary(data)).detected).toBe(false);
  });

  test('ι Peg', async () => {
    const { run } = await fitted(realData('mirc_iotapeg.oifits'));
    expectNear(run, {
      dra: [1.19, 0.01],
      ddec: [-7.81, 0.01],
      flux: [0.218, 0.002],
      'primary.diam': [1.01, 0.02],
      'secondary.diam': [0.54, 0.02],
    });
  });

  test('the binary of the 2008 contest', async () => {
    const { run } = await fitted(realData('contest2008_binary.oifits'));
    const contrast = run.trace.flux.map((flux) => 1 / flux);
    expectNear(
      { trace: { ...run.trace, contrast } },
      {
        contrast: [8.9, 0.1],
        sep: [5, 0.005],
        pa: [30, 0.05],
        'primary.diam': [1.2, 0.01],
        'secondary.diam': [0.74, 0.01],
      },
    );
    expect(sd(contrast)).toBeLessThan(0.06);
  });
});
