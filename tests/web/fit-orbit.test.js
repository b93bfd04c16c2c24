import { readdirSync } from 'node:fs';
import { LogUniform, Model, Normal, summary, Uniform } from 'cobnut';
import { fitOrbit, OIData, predictOrbit, readOIFITS, readPositions, readVelocities } from 'cobnut/interferometry';
import { describe, expect, test } from 'vitest';
import { hasShared, sharedBytes, sharedPath, sharedText } from '../support/files.js';
import { ELEMENTS, simulateNights, simulatePositions, simulateVelocities } from '../support/orbits.js';
import { codes, expectClose, expectPosterior, randomStream, Z_LIMIT } from '../support/statistics.js';

const QUICK = { seed: 1, workers: 0, chains: 2, nWarmup: 300, nSamples: 500 };
const times = (count, span, random) => Array.from({ length: count }, () => 59500 + span * random.uniform());
const rowsOf = (run) => Object.fromEntries(summary(run).map((row) => [row.name, row]));

function expectRecovered(run, truth) {
  const rows = rowsOf(run);
  for (const [name, value] of Object.entries(truth))
    expect(Math.abs(rows[name].mean - value) / rows[name].sd, name).toBeLessThan(Z_LIMIT);
}

describe('from tables', () => {
  const random = randomStream(1);
  // With a parallax of 10 mas this is 0.2 au, and so 2.54 solar masses in all.
  const binary = {
    period: 20.5,
    ecc: 0.6,
    a_mas: 2,
    inc: 125,
    omega: 200,
    Omega: 290,
    t_peri: 59510,
    massRatio: 0.5,
    parallax: 10,
    gamma: 7,
  };
  const massTotal = 0.2 ** 3 * (365.2569 / 20.5) ** 2;
  const positions = simulatePositions(binary, times(10, 400, random), 0.01, random);
  const velocities = ['primary', 'secondary'].map((star) =>
    simulateVelocities(binary, times(20, 600, random), 0.2, random, star),
  );
  const { t_peri, ...recoverable } = binary;

  test('positions and both stars give masses and the parallax', async () => {
    const stages = [];
    const result = await fitOrbit(
      { positions, velocities },
      { ...QUICK, onProgress: (progress) => stages.push(progress) },
    );
    expect(result.modes).toHaveLength(1);
    expect(result.run.nDivergent).toBe(0);
    expectRecovered(result.run, { ...recoverable, massTotal, mass1: massTotal / 1.5, mass2: massTotal / 3 });
    const turns = (result.modes[0].values.t_peri - t_peri) / binary.period;
    expect(Math.abs(turns - Math.round(turns))).toBeLessThan(0.002);
    expect(structuredClone(result)).toEqual(result);
    expect(Model.fromJSON(result.model).logProb(result.modes[0].values)).toBeGreaterThan(-Infinity);
    expect([...new Set(stages.map(({ stage }) => stage))]).toEqual(['search', 'refine', 'sample']);
    expect(stages.map(({ fraction }) => fraction)).toEqual(
      stages.map(({ fraction }) => fraction).sort((a, b) => a - b),
    );
  });

  test('positions alone give two mirror images of equal weight, whatever the workers', async () => {
    const [result, again] = await Promise.all([0, 2].map((workers) => fitOrbit({ positions }, { ...QUICK, workers })));
    expect(again).toEqual(result);
    expect(result.modes.map(({ weight }) => weight)).toEqual([0.5, 0.5]);
    expectRecovered(result.modes[0].run, { period: 20.5, inc: 125, Omega: 110, omega: 20 });
    expectRecovered(result.modes[1].run, { period: 20.5, inc: 125, Omega: 290, omega: 200 });
    expect(result.run.trace).not.toHaveProperty('massTotal');
    expect(codes(result)).toContain('several-modes');
  });

  test.each([
    [0, { parallax: new Normal(10, 0.05) }],
    [0, { mass1: new Normal(massTotal / 1.5, 0.05) }],
    [1, { parallax: 10 }],
  ])('star %d and one prior give both masses', async (star, priors) => {
    const { run } = await fitOrbit(
      { positions, velocities: [velocities[star]] },
      { ...QUICK, priors: { ...priors, period: new Uniform(15, 25) } },
    );
    expectRecovered(run, { mass1: massTotal / 1.5, mass2: massTotal / 3, Omega: 290 });
    if (priors.mass1) expectPosterior(run, { mass1: { mean: massTotal / 1.5, sd: 0.05 } });
  });

  test('velocities alone give each instrument an offset and a jitter', async () => {
    const other = simulateVelocities({ ...binary, gamma: 9 }, times(40, 600, random), 1, random);
    const series = [
      { ...velocities[0], instrument: 'old' },
      { ...other, dRv: 0.2, instrument: 'new `one`' },
    ];
    const { run } = await fitOrbit({ velocities: series }, QUICK);
    expectRecovered(run, {
      period: 20.5,
      ecc: 0.6,
      omega: 200,
      'gamma.old': 7,
      "gamma.new 'one'": 9,
      "jitter.new 'one'": 0.98,
    });
    expect(run.trace).not.toHaveProperty('inc');
  });

  test.each([
    { inc: 125 },
    { ecc: 0.6 },
    { t_peri: new Uniform(59500, 59520) },
    { period: 20.5, Omega: new Uniform(-90, 90) },
  ])('takes the priors %o', async (priors) => {
    const { modes, run } = await fitOrbit(
      { positions, velocities },
      { ...QUICK, nSamples: 200, priors: { period: new LogUniform(15, 25), ...priors } },
    );
    expect(modes).toHaveLength(1);
    expectRecovered(run, { massTotal, Omega: priors.Omega ? -70 : 290, ...(priors.t_peri && { t_peri }) });
  });

  test('understated errors are scaled, with a warning', async () => {
    const result = await fitOrbit({ positions: { ...positions, dDra: 0.0033, dDdec: 0.0033 } }, QUICK);
    expect(codes(result)).toContain('errors-scaled');
    expectRecovered(result.modes[0].run, { positionScale: 3, period: 20.5 });
  });

  test.each([
    [{}, {}, /needs positions, velocities or data/],
    [{ position: positions }, {}, /unknown option 'position'/],
    [{ positions: { mjd: 6e4, dra: 1, ddec: 1, dDra: 1, dDdec: 1 } }, {}, /at least two positions/],
    [{ positions }, { priors: { peroid: 3 } }, /prior for 'peroid', but these data have the sites period/],
    [{ positions }, { priors: { mass1: new Normal(1, 0.1) } }, /only massTotal/],
    [{ positions }, { priors: { massTotal: 1, parallax: 10 } }, /needs a prior with a width/],
    [{ positions }, { priors: { ecc: new Uniform(0, 2) } }, /ecc cannot pass 1/],
    [{ positions }, { priors: { period: new LogUniform(1e-6, 1) } }, /narrow the period's prior/],
    [{ positions }, { signal: AbortSignal.abort(new Error('stopped')) }, /stopped/],
  ])('bad input is refused: %#', (input, options, message) =>
    expect(fitOrbit(input, { workers: 0, ...options })).rejects.toThrow(message),
  );
});

test('two period aliases have the weights that direct integration gives', async () => {
  // Epochs are nearly 100 days apart, so frequencies that differ by 0.01 a day fit nearly alike.
  const random = randomStream(3);
  const mjd = Array.from({ length: 8 }, (_, i) => 60000 + 100 * i + 0.06 * random.normal());
  const circle = { period: 23, ecc: 0, a_mas: 10, inc: 0, omega: 0, Omega: 0, t_peri: 60003 };
  const positions = simulatePositions(circle, mjd, 0.1, random);
  const [shortest, longest] = [18, 25];

  // Face-on, the position is a e^(iφ) e^(2πit/P), whose amplitude integrates out under the prior 1/a².
  const evidence = [0, 0];
  for (let period = shortest; period < longest; period *= 1 + 2e-6) {
    const turned = mjd.map(
      (time, i) => Math.atan2(positions.dra[i], positions.ddec[i]) - (2 * Math.PI * (time - 60000)) / period,
    );
    const [x, y] = [Math.cos, Math.sin].map(
      (part) =>
        turned.reduce((sum, angle, i) => sum + Math.hypot(positions.dra[i], positions.ddec[i]) * part(angle), 0) / 8,
    );
    evidence[Number(period > 21)] += Math.exp((8 * (x * x + y * y - 100)) / (2 * 0.1 ** 2)) / (x * x + y * y);
  }
  const expected = evidence[1] / (evidence[0] + evidence[1]);
  expect(Math.abs(expected - 0.5)).toBeLessThan(0.4);

  const { modes } = await fitOrbit(
    { positions },
    { ...QUICK, priors: { period: new LogUniform(shortest, longest), ecc: 0, inc: 0, Omega: 0 } },
  );
  expect(modes).toHaveLength(2);
  expect(Math.abs(modes.find(({ values }) => values.period > 21).weight - expected)).toBeLessThan(0.03);
});

test('a short arc has the posterior that rejection sampling gives', async () => {
  const random = randomStream(4);
  const truth = { ...ELEMENTS, period: 20000, a_mas: 500, t_peri: 56000 };
  const mjd = [60000, 60300, 60600];
  const positions = simulatePositions(truth, mjd, 8, random);
  const [shortest, longest] = [3000, 3e5];

  // Each draw from the priors is scaled and turned to meet the middle position (Blunt et al. 2017).
  const kept = [];
  const planeAt = (mean, ecc) => {
    let E = Math.PI;
    for (let i = 0; i < 8; i++) E -= (E - ecc * Math.sin(E) - mean) / (1 - ecc * Math.cos(E));
    return [Math.cos(E) - ecc, Math.sqrt(1 - ecc ** 2) * Math.sin(E)];
  };
  while (kept.length < 1500) {
    const period = shortest * (longest / shortest) ** random.uniform();
    const [ecc, cosine, omega, phase] = [
      random.uniform(),
      2 * random.uniform() - 1,
      2 * Math.PI * random.uniform(),
      random.uniform(),
    ];
    const sky = mjd.map((time) => {
      const [x, y] = planeAt(2 * Math.PI * ((1 + phase + (time - mjd[1]) / period) % 1), ecc);
      return [x * Math.cos(omega) - y * Math.sin(omega), (x * Math.sin(omega) + y * Math.cos(omega)) * cosine];
    });
    const [north, east] = [positions.ddec[1] + 8 * random.normal(), positions.dra[1] + 8 * random.normal()];
    const norm = sky[1][0] ** 2 + sky[1][1] ** 2;
    const [re, im] = [(north * sky[1][0] + east * sky[1][1]) / norm, (east * sky[1][0] - north * sky[1][1]) / norm];
    const chi2 = [0, 2].reduce(
      (sum, i) =>
        sum +
        ((re * sky[i][0] - im * sky[i][1] - positions.ddec[i]) ** 2 +
          (im * sky[i][0] + re * sky[i][1] - positions.dra[i]) ** 2) /
          64,
      0,
    );
    // The prior's 1/separation² changes by a few percent over the errors.
    const weight = (0.85 * (positions.dra[1] ** 2 + positions.ddec[1] ** 2)) / (north ** 2 + east ** 2);
    if (random.uniform() < weight * Math.exp(-chi2 / 2)) kept.push({ ecc, cosine, logPeriod: Math.log(period) });
  }

  const { run, modes } = await fitOrbit(
    { positions },
    { ...QUICK, nSamples: 1000, priors: { period: new LogUniform(shortest, longest) } },
  );
  expect(modes.length).toBeLessThanOrEqual(2);
  Object.assign(run.trace, {
    cosine: run.trace.inc.map((inc) => Math.cos((inc * Math.PI) / 180)),
    logPeriod: run.trace.period.map(Math.log),
  });
  const reference = (name) => {
    const sorted = kept.map((draw) => draw[name]).sort((a, b) => a - b);
    return [name, { mean: sorted.reduce((a, b) => a + b) / 1500, q5: sorted[75], q95: sorted[1425] }];
  };
  expectPosterior(run, Object.fromEntries(Object.keys(kept[0]).map(reference)), 1500);
});

describe('from visibilities', () => {
  const truth = { period: 1100, a_mas: 25, inc: 55, Omega: 130, flux: 0.15 };

  test.each([0.01, 0.03])('e = %d is sampled with no divergences', async (ecc) => {
    const { modes, run } = await fitOrbit({ data: simulateNights({ ecc }) }, { ...QUICK, maxSep: 40 });
    expect(run.nDivergent).toBe(0);
    expectRecovered(modes[0].run, { ...truth, ecc, 'noise.vis_scale': 1, 'noise.phi_scale': 1 });
  });

  test('V² alone leaves every night ambiguous, and still gives the orbit', async () => {
    const data = new OIData({ ...simulateNights(), phi: [], dPhi: [], triangles: [] });
    const { modes } = await fitOrbit(
      { data },
      { ...QUICK, nSamples: 200, maxSep: 40, priors: { period: new LogUniform(100, 1e4) } },
    );
    expectClose(
      modes.map(({ weight }) => weight),
      [0.25, 0.25, 0.25, 0.25],
      0.15,
    );
    for (const { values } of modes)
      expectClose(predictOrbit(values, 60300).sep, predictOrbit(ELEMENTS, 60300).sep, 0.01);
  });
});

describe.skipIf(!hasShared)('published orbits', () => {
  const table = (name) => sharedText(`data/orbits/${name}.csv`);
  const expectMasses = ({ run }) =>
    expectClose(
      ['mass1', 'mass2'].map((name) => rowsOf(run)[name].mean),
      [2.074, 1.841],
      0.005,
    );

  test('ο Leo from its tables', async () => {
    const result = await fitOrbit(
      { positions: readPositions(table('oleo_astrometry')), velocities: readVelocities(table('oleo_rv')) },
      { seed: 1, workers: 0 },
    );
    expectMasses(result);
    expect(result.run.nDivergent).toBe(0);
    expectRecovered(result.run, { period: 14.498064, a_mas: 4.47, inc: 57.81, Omega: 11.53, parallax: 24.38 });
  });

  test('ο Leo from its visibilities', async () => {
    const files = readdirSync(sharedPath('data/oifits/oleo')).map((name) => sharedBytes(`data/oifits/oleo/${name}`));
    const data = readOIFITS(files, { insname: 'GRAVITY_SC', wavelengths: [2.05e-6, 2.4e-6], bin: 100 });
    expectMasses(await fitOrbit({ data, velocities: readVelocities(table('oleo_rv')) }, QUICK));
  }, 60_000);

  test('HD 4747', async () => {
    const text = table('hd4747');
    const priors = { mass1: new Normal(0.84, 0.04), parallax: new Normal(53.18, 0.12) };
    const { run } = await fitOrbit(
      { positions: readPositions(text), velocities: readVelocities(text) },
      { ...QUICK, priors },
    );
    const rows = rowsOf(run);
    for (const [name, [value, error]] of Object.entries({
      a_au: [10.4, 0.2],
      ecc: [0.737, 0.003],
      inc: [51, 1],
      omega: [88, 1],
      Omega: [273, 1],
    }))
      expect(Math.abs(rows[name].mean - value), name).toBeLessThan(error);
  });
});
