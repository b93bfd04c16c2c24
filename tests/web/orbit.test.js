import {
  AngleVector,
  fit,
  gaussNewtonMass,
  HalfNormal,
  IsotropicInclination,
  LogUniform,
  logEvidence,
  Model,
  Normal,
  posteriorPredictive,
  sample,
  summary,
  Uniform,
} from 'cobnut';
import {
  BinaryModelCartesian,
  KeplerOrbit,
  OrbitalBinary,
  observePositions,
  observeVelocities,
  orientationPriors,
  predict,
  predictOrbit,
  sceneModel,
  skyOffsets,
  splitByEpoch,
} from 'cobnut/interferometry';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  ELEMENTS,
  freeOrbit,
  nightsModel,
  simulateNights,
  simulatePositions,
  simulateVelocities,
} from '../support/orbits.js';
import { codes, expectClose, expectPosterior, mean, randomStream, Z_LIMIT } from '../support/statistics.js';

const DEGREE = Math.PI / 180;
const MJD = Array.from({ length: 9 }, (_, i) => 59700 + 131 * i);
const AMPLITUDES = { massRatio: 0.6, parallax: 20, gamma: -12 };
const positions = simulatePositions(ELEMENTS, MJD, 0.1, randomStream(1));
const velocities = ['primary', 'secondary'].map((star, i) =>
  simulateVelocities({ ...ELEMENTS, ...AMPLITUDES }, MJD, 0.1, randomStream(2 + i), star),
);
const logNormal = (residual, sigma) => -0.5 * (residual / sigma) ** 2 - Math.log(sigma * Math.sqrt(2 * Math.PI));
const sum = (values) => values.reduce((a, b) => a + b);

describe('a fixed orbit', () => {
  test('is at the reference position', () => {
    const { dra, ddec } = predictOrbit(new KeplerOrbit(ELEMENTS), 60000);
    expectClose([dra[0], ddec[0]], [-19.569048, 15.341074], 1e-6, 1 / 20);
  });

  test("solves Kepler's equation up to e = 0.999", () => {
    const property = fc.property(
      fc.double({ min: 0, max: 0.999, noNaN: true }),
      fc.double({ min: -20, max: 20, noNaN: true }),
      (ecc, E) => {
        const flat = { period: 2 * Math.PI, ecc, a_mas: 1, inc: 0, omega: 0, Omega: 0, t_peri: 0 };
        const { dra, ddec } = predictOrbit(flat, E - ecc * Math.sin(E));
        expectClose([ddec[0], dra[0]], [Math.cos(E) - ecc, Math.sqrt(1 - ecc ** 2) * Math.sin(E)], 1e-11, 1);
      },
    );
    fc.assert(property, {
      seed: 1,
      numRuns: 300,
      examples: [
        [0.999, 1e-3],
        [0.999, Math.PI],
        [0, 0],
      ],
    });
  });

  test('has velocities that are the rate of its depth', () => {
    // Turning the orbit to i − 90° about its node, which is North, shows its depth as the offset East.
    const side = { ...ELEMENTS, Omega: 0, inc: ELEMENTS.inc - 90 };
    const [before, after] = [-0.01, 0.01].map(
      (step) =>
        predictOrbit(
          side,
          MJD.map((time) => time + step),
        ).dra,
    );
    const relative = MJD.map((_, i) => (((after[i] - before[i]) / 0.02) * 1731.456837) / AMPLITUDES.parallax);
    const { rv1, rv2 } = predictOrbit(ELEMENTS, MJD, AMPLITUDES);
    expectClose(
      rv1,
      relative.map((v) => -12 - (v * 0.6) / 1.6),
      1e-6,
      1,
    );
    expectClose(
      rv2,
      relative.map((v) => -12 + v / 1.6),
      1e-6,
      1,
    );
  });

  test('is the same in each form of its phase', () => {
    const { t_peri, ...rest } = ELEMENTS;
    const { pa, phase } = predictOrbit(ELEMENTS, 60280);
    for (const form of [{ meanAnomaly: 360 * phase[0] }, { positionAngle: pa[0] }])
      expectClose(
        predictOrbit(new KeplerOrbit({ ...rest, ...form, tRef: 60280 }), MJD).dra,
        predictOrbit(ELEMENTS, MJD).dra,
        1e-10,
        1,
      );
  });

  test("puts a binary's companion where it is at each sample's time", () => {
    const [night] = splitByEpoch(simulateNights());
    const { dra, ddec } = predictOrbit(ELEMENTS, night.mjd[0]);
    const moving = predict(new OrbitalBinary({ orbit: new KeplerOrbit(ELEMENTS), flux: 0.15 }), night);
    const still = predict(new BinaryModelCartesian({ dra: dra[0], ddec: ddec[0], flux: 0.15 }), night);
    expectClose(moving.vis[0], still.vis[0], 1e-12);
    expect(Math.abs(moving.vis.at(-1) - still.vis.at(-1))).toBeGreaterThan(1e-5);
  });
});

describe('likelihoods', () => {
  const orbit = new KeplerOrbit(ELEMENTS);
  const exact = predictOrbit(orbit, MJD, AMPLITUDES);
  const withDummy = () => new Model().addVariable('dummy', new Uniform(0, 1));

  test('of correlated offsets is the bivariate normal', () => {
    const corr = -0.7;
    const expected = MJD.map((_, i) => {
      const [east, north] = [positions.dra[i] - exact.dra[i], positions.ddec[i] - exact.ddec[i]];
      return logNormal(east, 0.1) + logNormal(north - corr * 3 * east, 0.3 * Math.sqrt(1 - corr ** 2));
    });
    expectClose(
      observePositions(withDummy(), orbit, { ...positions, dDdec: 0.3, corr }).logProb({ dummy: 0.5 }),
      sum(expected),
      1e-12,
    );
  });

  test('of separations and angles has radial and tangential errors', () => {
    const polar = { mjd: MJD, sep: exact.sep.map((sep) => sep + 0.2), pa: exact.pa, dSep: 0.1, dPa: 2 };
    const expected = polar.sep.map((sep) => logNormal(0.2, 0.1) + logNormal(0, sep * 2 * DEGREE));
    expectClose(observePositions(withDummy(), orbit, polar).logProb({ dummy: 0.5 }), sum(expected), 1e-10);
    // North-east, an error outwards and one towards larger angles cancel in the offset North.
    expect(skyOffsets({ mjd: 0, sep: 1, pa: 45, dSep: 0.01, dPa: 0.01 / DEGREE, corr: 0.99 }).dDdec[0]).toBeCloseTo(
      0.001,
      10,
    );
  });

  test('of velocities gives each instrument its offset and jitter', () => {
    const series = velocities.map((each, i) => ({ ...each, instrument: ['HARPS', 'a b'][i] }));
    const model = observeVelocities(new Model(), orbit, series, {
      ...AMPLITUDES,
      gamma: new Uniform(-50, 50),
      jitter: { HARPS: 0, secondary: 0.2 },
    });
    const expected = MJD.map(
      (_, i) =>
        logNormal(series[0].rv[i] - exact.rv1[i], 0.1) +
        logNormal(series[1].rv[i] - exact.rv2[i] - 1, Math.hypot(0.1, 0.2)),
    );
    expectClose(model.logProb({ 'gamma.HARPS': -12, 'gamma.a b': -11 }), sum(expected) - 2 * Math.log(100), 1e-12);
  });

  test('of velocities given row by row is that of their series', () => {
    const rows = velocities.flatMap(({ mjd, rv, ...rest }) =>
      mjd.map((time, i) => ({ mjd: time, rv: rv[i], ...rest })),
    );
    const [a, b] = [rows, velocities].map((given) =>
      observeVelocities(withDummy(), orbit, given, AMPLITUDES).logProb({ dummy: 0.5 }),
    );
    expect(a).toBe(b);
  });

  test.each([0, 0.3, 0.99])('have gradients that match finite differences at e = %d', (ecc) => {
    const { orbit: free, truth } = freeOrbit();
    const model = sceneModel(new OrbitalBinary({ orbit: free, flux: 0.15 }), simulateNights());
    observePositions(model, free, positions, { scale: new LogUniform(0.1, 10) });
    observeVelocities(model, free, velocities, {
      massRatio: new Uniform(0, 1),
      parallax: new Normal(20, 1),
      gamma: new Normal(0, 30),
      jitter: new HalfNormal(1),
    });
    const point = { ...truth, 'orbit.ecc': ecc, positionScale: 1.2, ...AMPLITUDES, jitter: 0.3 };
    const { logProb, gradients } = model.logProbAndGradient(point);
    for (const name of Object.keys(point)) {
      // One-sided and of second order, since e = 0 is an edge.
      const step = 1e-7 * Math.max(1, Math.abs(point[name]));
      const [near, far] = [1, 2].map((k) => model.logProb({ ...point, [name]: point[name] + k * step }));
      expectClose(
        gradients[name],
        (4 * near - far - 3 * logProb) / (2 * step),
        1e-4,
        (1e-9 * Math.abs(logProb)) / step,
      );
    }
  });

  test('have curvature rows for jitter, and can be simulated', async () => {
    const mjd = Array.from({ length: 400 }, (_, i) => 59000 + 7 * i);
    const noisy = { ...simulateVelocities({ ...ELEMENTS, K1: 5 }, mjd, 0.5, randomStream(5)), dRv: 0.01 };
    const model = observeVelocities(new Model(), orbit, noisy, { K1: 5, jitter: new LogUniform(0.01, 10) });
    const best = await fit(model, { workers: 0 });
    expect(best.info.method).toBe('lm');
    const run = await sample(model, { init: best, mass: gaussNewtonMass(model, best), seed: 1, workers: 0, chains: 1 });
    expect(run.stepSize).toBeGreaterThan(0.6);
    expect(run.stepSize).toBeLessThan(2);
    expect((await posteriorPredictive(model, run, { seed: 1, workers: 0 })).samples.velocities[0]).toHaveLength(400);
  });
});

describe('sites', () => {
  test('of one orbit are shared, in a model and in its copies', () => {
    const { orbit, truth } = freeOrbit();
    const model = observePositions(new Model({ data: { x: 1 } }), orbit, positions);
    observePositions(model, orbit, positions);
    const copy = observeVelocities(model.withData({ x: 2 }), orbit, velocities, AMPLITUDES);
    expect(
      sceneModel(new OrbitalBinary({ orbit, flux: 0.1 }), simulateNights(), { model: copy })
        .getFreeVariableNames()
        .sort(),
    ).toEqual(Object.keys(truth).sort());
    expect(Model.fromJSON(JSON.stringify(copy)).logProb(truth)).toBe(copy.logProb(truth));
  });

  test('of a second orbit need a name, and a refusal leaves none behind', () => {
    const { orbit } = freeOrbit();
    const model = new Model();
    expect(() => observeVelocities(model, orbit, velocities, { K1: 1 })).toThrow(/K2 is missing/);
    expect(model.getFreeVariableNames()).toEqual([]);
    observePositions(model, orbit, positions);
    expect(() => observePositions(model, freeOrbit().orbit, positions)).toThrow(/give this one a \{ name \}/);
    observePositions(model, new KeplerOrbit(orbit.parameters, { name: 'outer' }), positions);
    expect(model.getFreeVariableNames()).toContain('outer.period');
  });

  test('take the values given, even if those are only some of them', async () => {
    const { values } = await fit(observePositions(new Model(), freeOrbit().orbit, positions), {
      init: { 'orbit.ecc': 0.4, 'orbit.Omega': 100 },
      maxSteps: 0,
      workers: 0,
    });
    expectClose([values['orbit.ecc'], values['orbit.Omega']], [0.4, 100], 1e-9);
  });

  test.each([
    [() => new KeplerOrbit({ ...ELEMENTS, meanAnomaly: 0 }), /exactly one of/],
    [() => new KeplerOrbit({ ...ELEMENTS, t_peri: undefined, meanAnomaly: 0 }), /needs tRef/],
    [() => new KeplerOrbit({ ...ELEMENTS, inc: undefined }), /needs inc/],
    [() => predictOrbit({ ...ELEMENTS, ecc: 1.2 }, 0), /ecc must be between 0 and 1/],
    [() => predictOrbit(freeOrbit().orbit, 0), /needs fixed numbers/],
    [() => predictOrbit(ELEMENTS, 0, { massRatio: 1 }), /either massRatio and parallax/],
    [() => skyOffsets({ ...positions, dDra: [1] }), /dDra has shape \(1\), but mjd has 9/],
    [() => skyOffsets({ ...positions, dDra: 0 }), /dDra\[0\] is 0; it must be positive/],
    [() => skyOffsets({ ...positions, corr: 1 }), /strictly between -1 and 1/],
    [() => skyOffsets({ ...positions, mjd: MJD.map((time) => time + 2400000.5) }), /Julian Date/],
    [
      () => observeVelocities(new Model(), new KeplerOrbit(ELEMENTS), { ...velocities[0], star: 1 }, AMPLITUDES),
      /star must be one of/,
    ],
  ])('bad input is refused: %#', (call, message) => expect(call).toThrow(message));
});

describe('sampling', () => {
  const uniform = (low, high) => ({
    mean: (low + high) / 2,
    q5: low + 0.05 * (high - low),
    q95: low + 0.95 * (high - low),
  });

  test.each([
    ['meanAnomaly', true],
    ['positionAngle', true],
    ['positionAngle', false],
  ])('without data returns the priors, with a uniform phase, from %s (chart: %s)', async (form, flatCoordinates) => {
    const orbit = new KeplerOrbit({
      period: 100,
      ecc: new Uniform(0, 0.8),
      a_mas: new Uniform(5, 30),
      ...orientationPriors({ ringWidth: 0.25 }),
      ...(flatCoordinates ? {} : { inc: new IsotropicInclination(0, 60) }),
      [form]: new AngleVector(),
      tRef: 0,
    });
    const model = observePositions(new Model({ flatCoordinates }), orbit, {
      mjd: 0,
      dra: 0,
      ddec: 0,
      dDra: 1e9,
      dDdec: 1e9,
    });
    const run = await sample(model, { seed: 1, workers: 0, chains: 2, targetAcceptance: 0.8 });
    const draw = (i) =>
      Object.fromEntries(
        Object.keys(orbit.parameters).map((name) => [name, run.trace[`orbit.${name}`]?.[i] ?? orbit.parameters[name]]),
      );
    run.trace.phase = run.trace['orbit.ecc'].map((_, i) => predictOrbit(new KeplerOrbit(draw(i)), 0).phase[0]);
    run.trace.cosine = run.trace['orbit.inc'].map((inc) => Math.cos(inc * DEGREE));
    expectPosterior(run, {
      'orbit.ecc': uniform(0, 0.8),
      'orbit.a_mas': uniform(5, 30),
      'orbit.omega': uniform(0, 360),
      phase: uniform(0, 1),
      cosine: uniform(flatCoordinates ? -1 : 0.5, 1),
    });
  });

  // Every Jacobian is part of the evidence, so the elements' own coordinates check those of the charts.
  test.each([
    {},
    { retrograde: true, lead: 200, softening: 0.3 },
    { kind: 'state', length: 25, time: 170 },
    { kind: 'arc', length: 25, time: 300 },
    { kind: 'arc', length: 25, time: 300, node: 90 },
  ])('the chart %j has the evidence of the elements themselves', async (changes) => {
    const { orbit, truth } = freeOrbit();
    const [plain, joint] = [false, true].map((flatCoordinates) =>
      observePositions(new Model({ flatCoordinates }), orbit, positions).toJSON(),
    );
    Object.assign(joint.statements.find(({ kind }) => kind === 'elements').chart, changes);
    if (changes.kind) {
      const [{ name, distribution }] = joint.statements.splice(0, 1);
      joint.statements[0].priors.period = { name, distribution };
    }
    const [a, b] = await Promise.all(
      [plain, joint].map(async (model) =>
        logEvidence(model, await fit(model, { init: truth, workers: 0 }), { seed: 1, workers: 0, nSamples: 8000 }),
      ),
    );
    expect(Math.hypot(a.se, b.se)).toBeLessThan(0.05);
    expect(Math.abs(a.value - b.value)).toBeLessThan(Z_LIMIT * Math.hypot(a.se, b.se));
  });

  test('half an orbit of visibilities takes at most 7 steps a draw, and 8 for an effective one', async () => {
    const { model, truth } = nightsModel(simulateNights());
    const best = await fit(model, { init: truth, workers: 0 });
    const mass = gaussNewtonMass(model, best);
    expect(mass.warnings).toEqual([]);
    const run = await sample(model, { init: best, mass, chains: 2, seed: 1, workers: 0 });
    const rows = summary(run);
    expect(run.nDivergent).toBe(0);
    expect(mean(run.stats.nSteps)).toBeLessThanOrEqual(7);
    expect(sum(run.stats.nSteps) / Math.min(...rows.map((row) => row.essBulk))).toBeLessThanOrEqual(8);
    for (const row of rows) expect(Math.abs(row.mean - truth[row.name]) / row.sd).toBeLessThan(Z_LIMIT);
  });

  test('a nearly circular orbit earns a warning with its mass', async () => {
    const { model, truth } = nightsModel(simulateNights({ ecc: 0.03 }));
    const best = await fit(model, { init: { ...truth, 'orbit.ecc': 0.03 }, workers: 0 });
    expect(codes(gaussNewtonMass(model, best))).toEqual(['near-circular']);
  });
});
