import * as cobnut from 'cobnut';
import { describe, expect, test } from 'vitest';
import { eightSchools, varyingIntercept, varyingInterceptData } from '../support/models.js';
import { codes, expectClose, expectPosterior, mean, randomStream, Z_LIMIT } from '../support/statistics.js';

const {
  Flat,
  fit,
  gaussNewtonMass,
  HalfNormal,
  inverseMassMatrix,
  laplaceCov,
  laplaceSamples,
  logEvidence,
  LogUniform,
} = cobnut;
const { massMatrix, Model, Normal, priorPredictive, sample, Uniform } = cobnut;
const options = { seed: 1, workers: 0 };
const diagonalOf = (matrix) => matrix.map((row, i) => row[i]);

describe('a linear-Gaussian model', () => {
  // The posterior precision is I/4 + XᵀX = [[3.25, 3], [3, 5.25]], and Xᵀy = (7, 10).
  const model = new Model({
    data: {
      X: [
        [1, 0],
        [1, 1],
        [1, 2],
      ],
      y: [1, 2, 4],
    },
  })
    .addVariable('b', new Normal(0, 2), { shape: 2 })
    .observe('y', new Normal('X @ b', 1));
  const determinant = 3.25 * 5.25 - 9;
  const covariance = [
    [5.25, -3],
    [-3, 3.25],
  ].map((row) => row.map((x) => x / determinant));
  const centre = covariance.map(([a, b]) => 7 * a + 10 * b);

  test.each(['lm', 'lbfgs'])('is fitted exactly by %s', async (method) => {
    const best = await fit(model, { method });
    expectClose(best.values.b, centre, 1e-6);
    expect(best).toMatchObject({ converged: true, info: { method, nData: 3, atBound: [] }, warnings: [] });
  });

  test('has F⁻¹ as its covariance, and an exact evidence', async () => {
    const best = await fit(model);
    expectClose(inverseMassMatrix(gaussNewtonMass(model, best)), covariance, 1e-12);
    expectClose(laplaceCov(model, best).covariance, covariance, 1e-8);
    const exact =
      -1.5 * Math.log(2 * Math.PI) -
      Math.log(4) -
      Math.log(determinant) / 2 -
      (21 - 7 * centre[0] - 10 * centre[1]) / 2;
    const evidence = await logEvidence(model, best, options);
    expectClose([evidence.value, evidence.laplace], [exact, exact], 1e-7);
    expect(evidence.warnings).toEqual([]);
    const draws = await laplaceSamples(model, best, { nSamples: 4000, ...options });
    expectPosterior(draws, {
      'b[0]': { mean: centre[0], sd: Math.sqrt(covariance[0][0]) },
      'b[1]': { mean: centre[1], sd: Math.sqrt(covariance[1][1]) },
    });
  });

  test('starts its warm-up from F after a fit', async () => {
    const run = await sample(model, { init: await fit(model), nWarmup: 10, nSamples: 1, ...options });
    for (const { mass, fromCurvature } of run.adaptation) {
      expect(fromCurvature).toBe(true);
      expectClose(inverseMassMatrix(mass), covariance, 1e-9);
    }
  });
});

describe('the prior diagonal P', () => {
  const t = (s) => s * (1 - s);
  const byDefaultMap = (x, low, high, slope, curve) => {
    const s = (x - low) / (high - low);
    const first = (high - low) * t(s);
    return 2 * t(s) + curve * first ** 2 + slope * first * (1 - 2 * s);
  };
  const inc = Math.PI / 3;

  test.each([
    ['Normal', [1, 0.5], true, 3, 4],
    ['LogNormal', [1, 0.5], true, 3, 4],
    ['Uniform', [0, 10], true, 3, 2 * t(0.3)],
    ['LogUniform', [1, 1e4], true, 10, 2 * t(0.25)],
    ['LogUniform', [1, 11], false, 4, byDefaultMap(4, 1, 11, 1 / 4, -1 / 16)],
    ['IsotropicInclination', [], true, 60, 2 * t(0.25)],
    ['IsotropicInclination', [], false, 60, byDefaultMap(inc, 0, Math.PI, -1 / Math.tan(inc), 1 / Math.sin(inc) ** 2)],
    ['HalfNormal', [2], true, 3, 4.5],
    ['Exponential', [2], true, 3, 6],
    ['Gamma', [5, 2], true, 3, 6],
    ['Beta', [2, 5], true, 0.3, 7 * t(0.3)],
  ])('of %s(%j), with flatCoordinates %s', (name, args, flatCoordinates, x, expected) => {
    const model = new Model({ flatCoordinates }).addVariable('x', new cobnut[name](...args));
    expectClose(massMatrix(gaussNewtonMass(model, { x })), expected, 1e-10);
  });
});

test('a scale on N errors has curvature 2N in its logarithm', () => {
  const model = new Model()
    .addVariable('logScale', new Flat())
    .observe('y', new Normal(0, 'exp(logScale)'), randomStream(1).normals(37));
  expectClose(massMatrix(gaussNewtonMass(model, { logScale: 0.4 })), 74, 1e-12);
});

// The Fisher information is the variance of the score, over data drawn from the model.
test.each(
  [
    ['Normal', ['a', 'b']],
    ['LogNormal', ['a', 'b']],
    ['HalfNormal', ['a * b']],
    ['StudentT', [4, 'a', 'b']],
    ['StudentT', ['6 * a', 0, 'b']],
    ['Cauchy', ['a', 'b']],
    ['HalfCauchy', ['a * b']],
    ['Exponential', ['a * b']],
    ['Gamma', ['3 * a', 'b']],
    ['InverseGamma', ['3 * a', 'b']],
    ['Beta', ['3 * a', 'b'], 0.5],
    ['VonMises', ['a', 'b']],
    ['Bernoulli', [{ logit: 'a - b' }]],
    ['Binomial', [9, 'a / b']],
    ['Poisson', [{ log: 'a * b' }]],
    ['NegativeBinomial', ['a * b', 3]],
    ['Categorical', [{ logit: ['a', 'b', 0] }]],
    ['Dirichlet', [['3 * a', 'b', 2]], [0.2, 0.3, 0.5]],
    [
      'MultivariateNormal',
      [
        ['a', 0],
        {
          covariance: [
            ['b', 'a'],
            ['a', 2],
          ],
        },
      ],
      [0, 0],
    ],
  ].map(([name, args, y = 1]) => [name, args, y]),
)('the rows of %s(%j) are its Fisher information', async (name, args, y) => {
  const point = { a: 0.6, b: 1.7 };
  const observing = (model) => model.observe('y', new cobnut[name](...args));
  const model = observing(
    new Model({ data: { y } }).addVariable('a', new Normal(0.6, 1)).addVariable('b', new Normal(1.7, 1)),
  );
  const [[aa, ab], [, bb]] = massMatrix(gaussNewtonMass(model, point));
  const { samples } = await priorPredictive(observing(new Model({ data: { y, ...point } })), {
    nSamples: 500,
    ...options,
  });
  const scores = samples.y.map((drawn) => model.withData({ y: drawn }).logProbAndGradient(point).gradients);
  const trace = {
    aa: scores.map(({ a }) => a * a),
    ab: scores.map(({ a, b }) => a * b),
    bb: scores.map(({ b }) => b * b),
  };
  expectPosterior({ trace }, { aa: { mean: aa - 1 }, ab: { mean: ab }, bb: { mean: bb - 1 } });
});

describe('the three forms', () => {
  const regression = (rows, n) => {
    const { normals } = randomStream(1);
    return new Model({ data: { X: Array.from({ length: rows }, () => normals(n)), y: normals(rows) } })
      .addVariable('b', new Normal(0, 1), { shape: n })
      .addVariable('offset', new Flat())
      .observe('y', new Normal('X @ b + offset', 0.5));
  };
  const forms = (model, n) =>
    ['dense', 'lowRank', 'diagonal'].map((form) =>
      gaussNewtonMass(model, { b: Array(n).fill(0), offset: 0 }, { form }),
    );

  test('agree when there are fewer rows than coordinates', () => {
    const [dense, lowRank, diagonal] = forms(regression(12, 80), 80);
    expectClose(inverseMassMatrix(lowRank), inverseMassMatrix(dense), 1e-7, 1);
    expect(lowRank.rank).toBeLessThanOrEqual(13);
    expectClose(inverseMassMatrix(diagonal), diagonalOf(inverseMassMatrix(dense)), 1e-8);
  });

  test('have the diagonal of F otherwise', () => {
    const [dense, , diagonal] = forms(regression(40, 5), 5);
    expectClose(massMatrix(diagonal), diagonalOf(massMatrix(dense)), 1e-10);
  });

  test("'auto' is low-rank, not diagonal, past the limit for dense matrices", async () => {
    const model = regression(10, 5000);
    const best = await fit(model, options);
    expect(best).toMatchObject({ converged: true, info: { method: 'lm' } });
    const mass = gaussNewtonMass(model, best);
    expect(mass.form).toBe('lowRank');
    expect(() => massMatrix(mass)).toThrow(/limit of 4096/);
    expect(() => gaussNewtonMass(model, best, { form: 'dense' })).toThrow(/lowRank/);
    expect(
      mean(
        (await sample(model, { init: best, mass, chains: 1, nWarmup: 100, nSamples: 30, keep: [], ...options })).stats
          .nSteps,
      ),
    ).toBeLessThan(64);
  });

  test('a large hierarchy has a mass that samples it well', async () => {
    const model = varyingIntercept(varyingInterceptData(700, 7000));
    const best = await fit(model, { init: { tau: 0.7, alpha: randomStream(2).normals(700) }, ...options });
    expect(best.converged).toBe(true);
    const run = await sample(model, {
      init: best,
      mass: gaussNewtonMass(model, best),
      chains: 1,
      nWarmup: 100,
      nSamples: 50,
      keep: [],
      ...options,
    });
    expect(mean(run.stats.nSteps)).toBeLessThan(32);
  });
});

test('a fit on a bound gives a sound mass and the right evidence', async () => {
  const model = new Model().addVariable('mu', new Uniform(0, 1)).observe('y', new Normal('mu', 0.1), -0.05);
  const best = await fit(model);
  expect(best).toMatchObject({ converged: true, info: { atBound: ['mu'] } });
  const width = Math.sqrt(inverseMassMatrix(gaussNewtonMass(model, best))[0][0]);
  expect(width).toBeGreaterThan(0.7);
  expect(width).toBeLessThan(2);
  const evidence = await logEvidence(model, best, options);
  // Z = Φ(−0.5).
  expect(Math.abs(evidence.value - Math.log(0.3085375387))).toBeLessThan(Z_LIMIT * evidence.se);
  expect(evidence.se).toBeLessThan(0.02);
});

test.each([0, 1, 2, 3, 4])(
  'the evidence of eight schools is right or says that it is not, with seed %i',
  async (seed) => {
    const { value, se, warnings } = await logEvidence(eightSchools(), await fit(eightSchools()), { seed });
    expect(warnings.length > 0 || Math.abs(value + 31.31) < Z_LIMIT * se + 0.01, `${value} ± ${se}`).toBe(true);
  },
);

describe('a fit', () => {
  const rosenbrock = { logProb: ({ x, y }) => -((1 - x) ** 2 + 100 * (y - x * x) ** 2) };

  test('of a plain model or a potential uses L-BFGS, and Laplace then takes the Hessian', async () => {
    const written = new Model()
      .addVariable('x', new Flat())
      .addVariable('y', new Flat())
      .potential('p', '-((1 - x)^2 + 100 * (y - x^2)^2)');
    for (const model of [rosenbrock, written]) {
      const best = await fit(model, { init: { x: -1.2, y: 1 } });
      expect(best).toMatchObject({ converged: true, info: { method: 'lbfgs' } });
      expectClose([best.values.x, best.values.y], [1, 1], 1e-4);
      expectClose(
        laplaceCov(model, best).covariance,
        [
          [0.5, 1],
          [1, 2.005],
        ],
        1e-3,
      );
    }
  });

  test('says when it has not converged', async () => {
    expect(await fit(rosenbrock, { init: { x: -1.2, y: 1 }, maxSteps: 3 })).toMatchObject({
      converged: false,
      warnings: [{ code: 'not-converged' }],
    });
    expect((await fit({ logProb: ({ x }) => x }, { init: { x: 0 } })).converged).toBe(false);
  });

  test('takes no Jacobian, and nothing from a prior that is flat in its coordinate', async () => {
    const y = [1, -2, 2];
    for (const prior of [new LogUniform(0.01, 100), new Uniform(0, 100), new HalfNormal(1e6)]) {
      expectClose(
        (await fit(new Model().addVariable('s', prior).observe('y', new Normal(0, 's'), y))).values.s,
        Math.sqrt(3),
        1e-5,
      );
    }
  });
});

describe('what the curvature cannot do is said', () => {
  const pair = () =>
    new Model().addVariable('a', new Flat()).addVariable('b', new Flat()).addVariable('c', new Normal(0, 1));
  const origin = { a: 0, b: 0, c: 0 };

  test.each(['dense', 'lowRank', 'diagonal'])('a singular F names the loose parameters, in %s form', (form) => {
    expect(() => gaussNewtonMass(pair().observe('y', new Normal('a + b', 1), 0), origin, { form })).toThrow(
      /singular.*constrain some combination of a, b at/,
    );
    expect(() => gaussNewtonMass(pair().observe('y', new Normal('a', 1), 0), origin, { form })).toThrow(
      /singular.*constrain b at/,
    );
  });

  test('a saddle is refused', () => {
    expect(() => laplaceCov(pair().potential('p', 'a^2 - b^2'), origin)).toThrow(/singular|curvature/);
  });

  test('potentials, poor fits and improper priors', async () => {
    const model = pair().observe('y', new Normal(['a', 'b', 'a', 'b'], 0.1), [1, 1, 5, 5]);
    const best = await fit(model);
    expect(codes(gaussNewtonMass(model, best))).toEqual(['poor-fit']);
    await expect(logEvidence(model, best)).rejects.toThrow(/a, b/);
    expect(codes(gaussNewtonMass(model.potential('p', '-c^4'), best))).toContain('no-rows');
    expect(() => gaussNewtonMass({ logProb: () => 0 }, { x: 1 })).toThrow(/no curvature rows/);
  });
});
