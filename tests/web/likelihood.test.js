import {
  Flat,
  fit,
  gaussNewtonMass,
  inverseMassMatrix,
  LogUniform,
  loo,
  Model,
  MultivariateNormal,
  massFromCovariance,
  Normal,
  NUTS,
  posteriorPredictive,
  sample,
  Uniform,
} from 'cobnut';
import {
  BinaryModelCartesian,
  chi2,
  logLikelihood,
  nrmOIData,
  OIData,
  PointSource,
  predict,
  readOIFITS,
  System,
  sceneModel,
  simulate,
  UniformDisk,
  vltiOIData,
} from 'cobnut/interferometry';
import { describe, expect, test } from 'vitest';
import { fixture, hasShared } from '../support/files.js';
import {
  AX_CIR_START,
  axCir,
  axCirData,
  expectAxCirPosterior,
  freeBinary,
  NRM,
  NRM_START,
  nrmBinary,
} from '../support/models.js';
import { codes, expectClose, expectPosterior, mean, sd, Z_LIMIT } from '../support/statistics.js';

const options = { seed: 1, workers: 0 };
const TRUTH = new BinaryModelCartesian({ dra: 120, ddec: -80, flux: 0.02 });

describe('the masking binary', () => {
  const data = new OIData(NRM.data);

  test.each(NRM.points)('has the right likelihood and gradient at $values', (point) => {
    const source = new BinaryModelCartesian(point.values);
    expectClose([chi2(source, data).total, logLikelihood(source, data)], [point.chi2, point.logLikelihood], 1e-9);
    const model = new Model()
      .addVariable('dra', new Flat())
      .addVariable('ddec', new Flat())
      .addVariable('flux', new Flat(), { lower: 0 });
    const system = new System({
      star: new PointSource(),
      comp: new PointSource({ dra: 'dra', ddec: 'ddec', flux: 'flux' }),
    });
    const { logProb, gradients } = sceneModel(system, data, { model }).logProbAndGradient(point.values);
    expectClose(
      [logProb, ...Object.values(gradients)],
      [point.logLikelihood, ...Object.values(point.logLikelihoodGradient)],
      1e-9,
    );
  });

  test('has the check values of noiseless data', () => {
    const exact = simulate(TRUTH, nrmOIData(), { noiseScale: 0 });
    expect(exact).toMatchObject({ nVis: 21, nPhi: 35, nIndependent: 36 });
    const values = [
      exact.vis[0],
      exact.phi[0],
      logLikelihood(TRUTH, exact),
      chi2(new BinaryModelCartesian(NRM_START), exact).total,
      chi2(new PointSource(), exact).total,
    ];
    expectClose(values, [0.924802773, 0.032449491, 128.392665, 171.014546, 699.387303], 2e-8);
  });

  test('is fitted, and sampled in at most five steps a draw with the Gauss–Newton mass', async () => {
    const model = nrmBinary();
    const best = await fit(model, { init: NRM_START });
    expectClose(Object.values(best.values), Object.values(NRM.maximumLikelihood), 1e-6);
    const mass = gaussNewtonMass(model, best);
    expect(mass).toMatchObject({ form: 'dense', names: ['dra', 'ddec', 'flux'], warnings: [] });
    const run = await sample(model, { init: best, mass, nSamples: 2000, ...options });
    expectPosterior(run, NRM.posterior);
    expect(mean(run.stats.nSteps)).toBeLessThanOrEqual(5);
  });

  test.each([
    ['the default', 'auto'],
    [
      'a wrong',
      massFromCovariance([
        [1, 0.9, 0],
        [0.9, 1, 0],
        [0, 0, 0.05],
      ]),
    ],
  ])('has the right posterior under %s mass', (_, mass) => {
    expectPosterior(new NUTS({ mass, seed: 1 }).sample(nrmBinary(), NRM_START, 4000), NRM.posterior);
  });

  test('gives predictive draws and a leave-one-out estimate', async () => {
    const run = await sample(nrmBinary(), { init: NRM_START, nSamples: 250, ...options });
    const { samples } = await posteriorPredictive(nrmBinary(), run, options);
    expect([samples['data.vis'][0].length, samples['data.phi'][0].length]).toEqual([21, 35]);
    // The closure phases of one exposure are left out together.
    expect((await loo(nrmBinary(), run)).names).toHaveLength(22);
  });

  test('has simulated noise with one unit of χ² for each independent datum', () => {
    const values = Array.from({ length: 200 }, (_, seed) => chi2(TRUTH, simulate(TRUTH, data, { seed })).total);
    expect(Math.abs(mean(values) - 36)).toBeLessThan((Z_LIMIT * sd(values)) / Math.sqrt(200));
  });
});

test.skipIf(!hasShared)('AX Cir has the known χ² and posterior', async () => {
  const data = axCirData();
  const { vis, phi } = chi2(
    new BinaryModelCartesian({ dra: 6.23, ddec: -28.51, flux: 0.009, primary: new UniformDisk({ diam: 0.82 }) }),
    data,
  );
  expectClose([vis, phi, data.nIndependent], [557.56179, 374.01184, 1350], 1e-7);
  expectAxCirPosterior(await sample(axCir(data), { init: await fit(axCir(data), { init: AX_CIR_START }), seed: 1 }));
});

test('a file that is not FITS is refused', () => {
  expect(() => readOIFITS(new TextEncoder().encode('<!doctype html>'.repeat(400)))).toThrow(/not a FITS file/);
});

describe('virgil', () => {
  const { coverage, vis, phi, point, cases } = fixture('virgil.json');
  const data = new OIData({ ...vltiOIData(coverage), vis, phi });

  test.each(Object.entries(cases))(
    'gives the same likelihood and F⁻¹ with %s',
    (_, { noise = {}, gains, closureOffsets, flatCoordinates, values, names, inverse, logLikelihood: expected }) => {
      expectClose(
        logLikelihood(new BinaryModelCartesian(point), data, { noise, gains, closureOffsets }),
        expected,
        1e-9,
      );
      const priors = Object.fromEntries(Object.keys(noise).map((term) => [term, new LogUniform(1e-3, 10)]));
      const mass = gaussNewtonMass(
        sceneModel(freeBinary(20), data, { noise: priors, gains, closureOffsets, flatCoordinates }),
        values,
      );
      expect(mass.names.toSorted()).toEqual(names.toSorted());
      const places = names.map((name) => mass.names.indexOf(name));
      const ours = places.map((i) => places.map((j) => inverseMassMatrix(mass)[i][j]));
      const scaled = (matrix) =>
        matrix.map((row, i) => row.map((x, j) => x / Math.sqrt(inverse[i][i] * inverse[j][j])));
      expectClose(scaled(ours), scaled(inverse), 1e-6, 1);
    },
  );
});

describe('errors and calibration', () => {
  const binary = { dra: 6, ddec: -4, flux: 0.1 };
  const source = new BinaryModelCartesian(binary);
  const coverage = vltiOIData({ sigmaV2: 0.005 });

  test('marginalised gains equal a likelihood with the dense covariance', () => {
    const gains = { telescope: 0.03, baseline: 0.02, chromatic: 0.01 };
    const { u, v, wavel, vis, dVis, frame, stations } = simulate(
      source,
      vltiOIData({ hourAngles: [-1, 2], wavelengths: [3e-6, 3.5e-6, 4e-6] }),
      { seed: 1, gains },
    );
    const data = new OIData({ u, v, wavel, vis, dVis, frame, stations });
    const model = Array.from(predict(source, data).vis);
    const covariance = model.map((a, i) =>
      model.map((b, j) => {
        const common =
          frame[i] === frame[j] ? stations[i].filter((station) => stations[j].includes(station)).length : 0;
        const ownBaseline = gains.baseline ** 2 + (gains.chromatic * 3.5e-6 ** 2) ** 2 / (wavel[i] * wavel[j]) ** 2;
        return (i === j) * dVis[i] ** 2 + 4 * a * b * (common * gains.telescope ** 2 + (common === 2) * ownBaseline);
      }),
    );
    const dense = new Model().observe('y', new MultivariateNormal(model, { covariance }), vis).logProb({});
    expectClose(logLikelihood(source, data, { gains }), dense, 1e-10);
  });

  test('the widths of gains and offsets are recovered', async () => {
    const many = vltiOIData({
      sigmaV2: 0.005,
      hourAngles: Array.from({ length: 30 }, (_, i) => i / 5 - 3),
      wavelengths: [3e-6, 3.3e-6, 3.6e-6, 4e-6],
    });
    const data = simulate(source, many, { seed: 1, gains: { telescope: 0.02 }, closureOffsets: { baseline: 0.03 } });
    const model = sceneModel(freeBinary(20), data, {
      gains: { telescope: new LogUniform(1e-4, 0.3) },
      closureOffsets: { baseline: new LogUniform(1e-4, 0.3) },
    });
    const best = await fit(model, { init: binary, ...options });
    expect(best).toMatchObject({ converged: true, info: { method: 'lm' } });
    // A width from n amplitudes has a relative error of 1/√(2n), with n = 120 and 90 here.
    expectClose(
      [best.values['gains.telescope'], best.values['closureOffsets.baseline']],
      [0.02, 0.03],
      Z_LIMIT / Math.sqrt(180),
    );
    const run = await sample(model, {
      init: best,
      mass: gaussNewtonMass(model, best),
      chains: 1,
      nWarmup: 200,
      nSamples: 200,
      ...options,
    });
    expect(mean(run.stats.nSteps)).toBeLessThan(8);
  });

  test('each dataset may have its own scales and its own source', async () => {
    const datasets = [1, 3].map((noiseScale) => simulate(source, coverage, { seed: noiseScale, noiseScale }));
    const scale = { vis_scale: new LogUniform(0.1, 10) };
    const { values } = await fit(
      sceneModel(freeBinary(20), datasets, { noise: [scale, { ...scale, phi_scale: '`noise[1].vis_scale`' }] }),
      { init: binary },
    );
    expectClose([values['noise[0].vis_scale'], values['noise[1].vis_scale']], [1, 3], Z_LIMIT / Math.sqrt(660));
    const moving = [0, 1].map(
      (i) =>
        new BinaryModelCartesian({ dra: new Uniform(0, 9), ddec: -4, flux: i ? '`scene[0].flux`' : new Uniform(0, 1) }),
    );
    expect(sceneModel(moving, datasets).getFreeVariableNames()).toEqual([
      'scene[0].dra',
      'scene[0].flux',
      'scene[1].dra',
    ]);
  });

  test('wavel_scale shrinks the scene and north_angle turns it', () => {
    const seen = predict(source, coverage, { noise: { wavel_scale: 2, north_angle: 90 } });
    expectClose(seen.phi, predict(new BinaryModelCartesian({ dra: -2, ddec: -3, flux: 0.1 }), coverage).phi, 1e-12, 1);
  });

  test('smearing is the average over a channel, and is on when there are widths', () => {
    const [u, v, wavel, bandwidth] = [[60], [20], 2e-6, 2e-8];
    const wide = new BinaryModelCartesian({ dra: 300, ddec: 0, flux: 0.5 });
    const at = (arrays, errors) => predict(wide, { u, v, wavel, vis: 1, dVis: 1, ...arrays }, errors).re[0];
    const average = mean(
      Array.from({ length: 200 }, (_, i) => at({ wavel: wavel / (1 + ((i - 99.5) / 200) * (bandwidth / wavel)) })),
    );
    expectClose(at({ bandwidth }), average, 1e-5);
    expect(at({ bandwidth }, { smearing: false })).toBe(at({}));
  });

  test('a scene that is refused leaves the model that it was added to as it was', () => {
    const model = new Model().addVariable('x', new Normal(0, 1));
    const negative = new BinaryModelCartesian({ dra: new Normal(0, 1), ddec: 0, flux: new Normal(0, 1) });
    expect(() => sceneModel(negative, coverage, { model })).toThrow(/flux must be 0 or more/);
    expect(() => sceneModel(source, coverage, { model, noise: { vis_scales: 1 } })).toThrow(
      /unknown option 'vis_scales'/,
    );
    expect(sceneModel(freeBinary(), coverage, { model, prefix: 'b.' }).getFreeVariableNames()).toEqual([
      'x',
      'b.dra',
      'b.ddec',
      'b.flux',
    ]);
  });

  test.each([
    ['poor-fit', source, { noiseScale: 5 }],
    ['undetected-companion', new BinaryModelCartesian({ ...binary, flux: 0 }), {}],
    ['phase-wrap', new BinaryModelCartesian({ ...binary, flux: 0.98 }), {}],
  ])('the Gauss–Newton mass warns of %s', async (code, truth, settings) => {
    const model = sceneModel(freeBinary(20), simulate(truth, coverage, { seed: 1, ...settings }));
    const best = await fit(model, { init: { ...binary, flux: truth.parameters.flux || 0.001 }, ...options });
    expect(codes(gaussNewtonMass(model, best))).toContain(code);
  });
});
