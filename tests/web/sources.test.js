import { fit, LogUniform, Normal, Uniform } from 'cobnut';
import {
  amiOIData,
  BinaryModelAngular,
  BinaryModelCartesian,
  BlackBody,
  chi2,
  EllipticalGaussian,
  GaussianDisk,
  LimbDarkenedDisk,
  logLikelihood,
  ModulatedGaussianRim,
  OIData,
  PointSource,
  PowerLaw,
  predict,
  Resolved,
  System,
  sceneModel,
  simulate,
  UniformDisk,
  vltiOIData,
} from 'cobnut/interferometry';
import { describe, expect, test } from 'vitest';
import { expectClose } from '../support/statistics.js';

const MAS = Math.PI / 648e6;
const DEGREE = Math.PI / 180;
const COVERAGE = vltiOIData({ hourAngles: [-2, 1], wavelengths: [1.6e-6, 2.2e-6] });
const complex = (source) => {
  const { re, im } = predict(source, COVERAGE);
  return [re, im];
};

/** The Fourier transform of points `[east, north, flux]`, by its definition. */
function transform(points) {
  const total = points.reduce((sum, point) => sum + point[2], 0);
  return [Math.cos, Math.sin].map((wave) =>
    Array.from(COVERAGE.u, (u, i) => {
      const k = (-2 * Math.PI * MAS) / COVERAGE.wavel[i];
      return points.reduce((sum, [x, y, flux]) => sum + flux * wave(k * (u * x + COVERAGE.v[i] * y)), 0) / total;
    }),
  );
}

const steps = (count) => Array.from({ length: count }, (_, i) => (i + 0.5) / count);
/** A point at `along` on the axis at position angle `pa`, and `across` on the axis 90° further East. */
const onSky = (along, across, pa, flux) => [
  along * Math.sin(pa * DEGREE) + across * Math.cos(pa * DEGREE),
  along * Math.cos(pa * DEGREE) - across * Math.sin(pa * DEGREE),
  flux,
];

/** Rings at r = R sin θ, on which a profile in μ = cos θ is smooth. */
const disk = (diam, profile) =>
  steps(300).flatMap((t) => {
    const [r, mu] = [Math.sin((t * Math.PI) / 2), Math.cos((t * Math.PI) / 2)];
    return steps(32).map((turn) => onSky((r * diam) / 2, 0, 360 * turn, profile(mu) * r * mu));
  });

/** Offsets in units of σ, with their weights. */
const GAUSSIAN = steps(25).flatMap((a) =>
  steps(25)
    .map((b) => [12 * a - 6, 12 * b - 6])
    .map(([x, y]) => [x, y, Math.exp(-(x * x + y * y) / 2)]),
);
const SIGMA_PER_FWHM = 1 / Math.sqrt(8 * Math.LN2);

describe('a visibility is the Fourier transform of the brightness', () => {
  const rim = steps(48).flatMap((turn) => {
    const angle = 360 * turn;
    const brightness = 1 + 0.5 * Math.cos((angle - 70) * DEGREE) + 0.3 * Math.cos(2 * (angle + 10) * DEGREE);
    const [along, across] = [Math.cos, Math.sin].map((wave) => 2 * wave((angle - 25) * DEGREE));
    const sigma = 0.8 * SIGMA_PER_FWHM;
    return GAUSSIAN.map(([x, y, weight]) =>
      onSky(along + sigma * x, (across + sigma * y) * Math.cos(50 * DEGREE), 25, brightness * weight),
    );
  });
  const cases = [
    [new PointSource({ dra: 3, ddec: -1 }), [[3, -1, 1]]],
    [new UniformDisk({ diam: 6, dra: 1 }), disk(6, () => 1).map(([x, y, flux]) => [x + 1, y, flux])],
    [new LimbDarkenedDisk({ diam: 6, u: [0.5, 0.2] }), disk(6, (mu) => 1 - 0.5 * (1 - mu) - 0.2 * (1 - mu) ** 2)],
    [new GaussianDisk({ sigma: 0.7 }), GAUSSIAN.map(([x, y, flux]) => [0.7 * x, 0.7 * y, flux])],
    [
      new EllipticalGaussian({ fwhm: 1 / SIGMA_PER_FWHM, ratio: 0.4, pa: 30 }),
      GAUSSIAN.map(([x, y, flux]) => onSky(x, 0.4 * y, 30, flux)),
    ],
    [new ModulatedGaussianRim({ diam: 4, fwhm: 0.8, inc: 50, pa: 25, azAmps: [0.5, 0.3], azPas: [70, -10] }), rim],
    [new BinaryModelAngular({ sep: 5, pa: 120, flux: 0.3 }), [[0, 0, 1], onSky(5, 0, 120, 0.3)]],
    [
      new System({
        star: new PointSource(),
        pair: new System({ a: new PointSource({ flux: 3 }), b: new PointSource({ ddec: 2 }) }, { flux: 0.4, dra: 7 }),
      }),
      [
        [0, 0, 1],
        [7, 0, 0.3],
        [7, 2, 0.1],
      ],
    ],
  ];

  test.each(cases.map(([source, points]) => [source.type, source, points]))('of %s', (_, source, points) => {
    expectClose(complex(source), transform(points), 2e-5, 1);
  });
});

describe('spectra', () => {
  const planck = (wavelength, temperature) => wavelength ** -5 / Math.expm1(0.01438776877 / (wavelength * temperature));

  test.each([
    [new PowerLaw({ ratio: 0.5, index: -4 }), (wavel) => 0.5 * (wavel / 1.65e-6) ** -4],
    [
      new BlackBody({ ratio: 2, temperature: 1500, wavel0: 2e-6 }),
      (wavel) => (2 * planck(wavel, 1500)) / planck(2e-6, 1500),
    ],
  ])('weight a resolved halo (%#)', (flux, expected) => {
    const [re] = complex(new System({ star: new PointSource(), halo: new Resolved({ flux }) }));
    expectClose(
      re,
      COVERAGE.wavel.map((wavel) => 1 / (1 + expected(wavel))),
      1e-12,
    );
  });
});

test('every parameter of a scene has its own site, and the right gradient', () => {
  const free = (value) => new Normal(value, 1);
  const size = (value) => new LogUniform(value / 2, 2 * value);
  const values = {
    'star.diam': 2,
    'star.u[0]': 0.4,
    'rim.diam': 5,
    'rim.fwhm': 1,
    'rim.inc': 40,
    'rim.azAmps[0]': 0.3,
    'rim.azPas[0]': 20,
    'rim.flux.temperature': 1400,
    'blob.ratio': 0.4,
    'blob.pa': 70,
    'blob.flux.index': 1,
  };
  const scene = (p) =>
    new System({
      star: new LimbDarkenedDisk({ diam: p('star.diam'), u: [p('star.u[0]')] }),
      rim: new ModulatedGaussianRim({
        diam: p('rim.diam'),
        fwhm: p('rim.fwhm'),
        inc: p('rim.inc'),
        azAmps: [p('rim.azAmps[0]')],
        azPas: [p('rim.azPas[0]')],
        flux: new BlackBody({ ratio: 0.3, temperature: p('rim.flux.temperature') }),
      }),
      blob: new EllipticalGaussian({
        fwhm: 2,
        dra: 3,
        ratio: p('blob.ratio'),
        pa: p('blob.pa'),
        flux: new PowerLaw({ ratio: 0.2, index: p('blob.flux.index') }),
      }),
    });
  const data = simulate(
    scene((name) => values[name]),
    COVERAGE,
    { seed: 1 },
  );
  const model = sceneModel(
    scene((name) => (/pa|index/i.test(name) ? free : size)(values[name])),
    data,
  );
  expect(model.getFreeVariableNames().sort()).toEqual(Object.keys(values).sort());
  const { gradients } = model.logProbAndGradient(values);
  for (const [name, value] of Object.entries(values)) {
    const at = (step) => model.logProb({ ...values, [name]: value * (1 + step) });
    expectClose(gradients[name], (at(1e-6) - at(-1e-6)) / (2e-6 * value), 1e-5, 1e-3);
  }
});

test('a source that cannot exist is refused by name', () => {
  expect(() => new UniformDisk({})).toThrow(/UniformDisk needs diam/);
  expect(() => new UniformDisk({ diam: 1, radius: 2 })).toThrow(/unknown option 'radius'/);
  expect(() => complex(new UniformDisk({ diam: -1 }))).toThrow(/diam/);
  expect(() => complex(new EllipticalGaussian({ fwhm: 1, ratio: 2 }))).toThrow(/ratio/);
  expect(() => complex(new UniformDisk({ diam: new Uniform(0, 1) }))).toThrow(/needs fixed numbers/);
  expect(() => sceneModel(new BinaryModelCartesian({ dra: 1, ddec: 1, flux: new Normal(0, 1) }), COVERAGE)).toThrow(
    /flux/,
  );
});

describe('coverage', () => {
  test('of an array is its baselines as seen from the star', () => {
    const overhead = vltiOIData({
      stations: [
        [0, 0],
        [30, 40],
        [0, 10],
      ],
      latitude: 20,
      declination: 20,
      hourAngles: [0],
      wavelengths: [1e-6],
    });
    expectClose(
      [overhead.u, overhead.v],
      [
        [30, 0, -30],
        [40, 10, -30],
      ],
      1e-12,
      1,
    );
    const { nVis, nPhi, nIndependent } = vltiOIData();
    expect([nVis, nPhi, nIndependent]).toEqual([330, 220, 495]);
  });

  test('of linear modes ignores the position of a star', () => {
    expect(chi2(new PointSource({ dra: 5, ddec: -3 }), amiOIData({ pitch: 0.8 })).total).toBeLessThan(1e-10);
  });
});

describe('heavy tails', () => {
  const truth = { dra: 4, ddec: -7, flux: 0.1 };
  const source = new BinaryModelCartesian(truth);

  test('are a Student-t for each V², and become normal', () => {
    const one = new OIData({ u: [10], v: [0], wavel: 1e-6, vis: [0.7], dVis: 0.1 });
    const cauchy = -Math.log(Math.PI * 0.1 * (1 + 3 ** 2));
    expectClose(logLikelihood(new PointSource(), one, { likelihood: { studentT: 1 } }), cauchy, 1e-12);
    const data = simulate(source, COVERAGE, { seed: 1 });
    expectClose(logLikelihood(source, data, { likelihood: { studentT: 1e8 } }), logLikelihood(source, data), 1e-6);
  });

  test('are a multivariate Student-t for each group of closure phases', () => {
    const group = vltiOIData({ hourAngles: [0], wavelengths: [2e-6] });
    const data = simulate(source, new OIData({ ...group, vis: [], dVis: [] }), { seed: 2, noiseScale: 4 });
    const [x, nu] = [chi2(source, data).phi, 3];
    // With three independent phases, Γ((ν + 3)/2) / Γ(ν/2) is 4/√π.
    const ratio = Math.log(4 / Math.sqrt(Math.PI)) + 1.5 * Math.log(2 / nu) - 3 * Math.log1p(x / nu) + x / 2;
    expectClose(
      logLikelihood(source, data, { likelihood: { studentT: nu } }) - logLikelihood(source, data),
      ratio,
      1e-10,
    );
  });

  test('keep outliers from moving a fit', async () => {
    const good = simulate(source, vltiOIData(), { seed: 3 });
    const data = new OIData({ ...good, vis: good.vis.map((x, i) => (i % 10 === 0 ? x - 1 : x)) });
    const free = new BinaryModelCartesian({ ...truth, flux: new LogUniform(0.01, 1) });
    const flux = async (likelihood) => (await fit(sceneModel(free, data, { likelihood }), { workers: 0 })).values.flux;
    // The flux's error is 0.0005.
    expect(Math.abs((await flux({ studentT: 4 })) - 0.1)).toBeLessThan(0.002);
    expect(Math.abs((await flux('normal')) - 0.1)).toBeGreaterThan(0.005);
  });
});
