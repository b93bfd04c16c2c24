import * as cobnut from 'cobnut';
import { describe, expect, test } from 'vitest';
import { fixture } from '../support/files.js';
import { expectClose, expectPosterior, mean, Z_LIMIT } from '../support/statistics.js';

const { AngleVector, Beta, Dirichlet, Flat, Gamma, HalfNormal, IsotropicInclination, LKJCholesky, Mixture, Model } =
  cobnut;
const { MultivariateNormal, Normal, Poisson, priorPredictive, sample, summary, Uniform, VonMises } = cobnut;

const cases = fixture('scipy.json').densities.map((each) => [
  `${each.name}(${JSON.stringify(each.args)}) ${JSON.stringify(each.bounds ?? '')}`,
  each,
]);
const options = { seed: 1, workers: 0 };

/** The same arguments as free variables, so that nothing is worked out in advance. */
function withFreeArguments(model, { name, args }) {
  const values = {};
  const free = (value, i) => {
    if (typeof value !== 'number' || (i === 0 && ['Binomial', 'LKJCholesky'].includes(name))) return value;
    model.addVariable(`a${i}`, new Flat());
    values[`a${i}`] = value;
    return `a${i}`;
  };
  const freed = args.map((arg, i) =>
    arg.constructor === Object
      ? Object.fromEntries(Object.entries(arg).map(([k, v]) => [k, free(v, i)]))
      : free(arg, i),
  );
  return { distribution: new cobnut[name](...freed), values };
}

describe.each(cases)('%s', (_, each) => {
  const { name, args, points, logProb, bounds, discrete, cdf = [] } = each;
  const distribution = new cobnut[name](...args);
  const middle = Math.floor(points.length / 2);

  test("has SciPy's density", () => {
    expectClose(
      points.map((x) => new Model().observe('y', distribution, x, bounds).logProb({})),
      logProb,
      1e-10,
      1,
    );
    if (!discrete)
      expectClose(
        points.map((x) => new Model().addVariable('x', distribution, bounds).logProb({ x })),
        logProb,
        1e-10,
        1,
      );
  });

  test('has the gradient of its density in each argument', () => {
    const model = new Model();
    const { distribution, values } = withFreeArguments(model, each);
    model.observe('y', distribution, points[middle], bounds);
    const answer = model.logProbAndGradient(values);
    expectClose(answer.logProb, logProb[middle], 1e-10, 1);
    for (const [key, value] of Object.entries(values)) {
      const step = 1e-5 * Math.abs(value);
      const [low, high] = [-step, step].map((change) => model.logProb({ ...values, [key]: value + change }));
      expectClose(answer.gradients[key], (high - low) / (2 * step), 1e-5, 0.1);
    }
  });

  if (cdf.length === 0) return;
  test("draws with SciPy's quantiles", async () => {
    const n = 5000;
    const { y } = (
      await priorPredictive(new Model().observe('y', distribution, points[middle], bounds), { nSamples: n, ...options })
    ).samples;
    for (const [x, p] of cdf)
      expect(Math.abs(mean(y.map((v) => v <= x)) - p)).toBeLessThanOrEqual(Z_LIMIT * Math.sqrt((p * (1 - p)) / n));
  });

  if (discrete) return;
  test('is sampled rightly through its transform', async () => {
    const model = new Model().addVariable('x', distribution, bounds).deterministic(
      'below',
      cdf.map(([x]) => `x <= ${x}`),
    );
    expectPosterior(
      await sample(model, options),
      Object.fromEntries(cdf.map(([, p], i) => [`below[${i}]`, { mean: p }])),
    );
  });
});

describe.each([
  ['sample', (model) => sample(model, options)],
  ['priorPredictive', (model) => priorPredictive(model, { nSamples: 4000, ...options })],
])('%s has the moments of', (_, draw) => {
  const variable = (distribution, settings) => new Model().addVariable('x', distribution, settings);
  const beta = (a, b) => ({ mean: a / (a + b), sd: Math.sqrt((a * b) / (a + b + 1)) / (a + b) });

  test('a batch of Dirichlets', async () => {
    expectPosterior(await draw(variable(new Dirichlet([0.7, 2, 4.3]), { shape: [2, 3] })), {
      'x[0]': beta(0.7, 6.3),
      'x[5]': beta(4.3, 2.7),
    });
  });

  test('LKJ correlations', async () => {
    const model = variable(new LKJCholesky(4, 2)).deterministic('R', 'x @ transpose(x)');
    const correlation = { mean: 0, sd: 2 * beta(3, 3).sd };
    expectPosterior(await draw(model), { 'R[1]': correlation, 'R[7]': correlation, 'R[11]': correlation });
  });

  test('a multivariate normal', async () => {
    const model = variable(
      new MultivariateNormal([1, -1], {
        covariance: [
          [4, 1.6],
          [1.6, 1],
        ],
      }),
      { shape: [3, 2] },
    ).deterministic('sum', 'sum(x, 1)');
    expectPosterior(await draw(model), { 'x[2]': { mean: 1, sd: 2 }, 'sum[2]': { mean: 0, sd: Math.sqrt(8.2) } });
  });

  test('ordered vectors', async () => {
    expectPosterior(await draw(variable(new Uniform(0, 1), { shape: 3, ordered: true })), {
      'x[0]': beta(1, 3),
      'x[1]': beta(2, 2),
      'x[2]': beta(3, 1),
    });
    expectPosterior(await draw(variable(new Normal(0, 1), { shape: 2, ordered: true })), {
      'x[1]': { mean: 1 / Math.sqrt(Math.PI) },
    });
  });

  test('a mixture', async () => {
    expectPosterior(await draw(variable(new Mixture([0.3, 0.7], [new Normal(-1, 1), new Normal(1, 1)]))), {
      x: { mean: 0.4, sd: Math.sqrt(1.84) },
    });
  });

  test('a variable whose bound is another, normaliser included', async () => {
    const model = variable(new Uniform(0, 1)).addVariable('y', new Normal(0, 1e3), { lower: 0, upper: 'x' });
    expectPosterior(await draw(model), { x: beta(1, 1), y: { mean: 0.25 } });
  });

  test('angles across the wrap', async () => {
    const resultant = 0.6977746579640081; // I₁(2)/I₀(2)
    const model = variable(new VonMises(3.1, 2))
      .addVariable('pa', new AngleVector({ mean: 359, kappa: 2 }))
      .addVariable('inc', new IsotropicInclination())
      .deterministic('c', ['cos(x - 3.1)', 'cos(radians(pa - 359))', 'cos(radians(inc))']);
    const result = await draw(model);
    expectPosterior(result, {
      'c[0]': { mean: resultant },
      'c[1]': { mean: resultant },
      'c[2]': { mean: 0, sd: Math.sqrt(1 / 3) },
    });
    const row = summary(result).find(({ name }) => name === 'pa');
    expect(Math.abs(((row.mean + 180) % 360) - 179)).toBeLessThan(Z_LIMIT * row.mcse);
    expect(result.sites.map((site) => site.name)).toContain('pa_vec');
  });
});

test('the density is −∞ outside the support, and for invalid arguments', () => {
  const model = new Model()
    .addVariable('p', new Beta(2, 2))
    .addVariable('s', new Flat())
    .observe('y', new Gamma(2, 's'), 1);
  expect([model.logProb({ p: 1.5, s: 1 }), model.logProb({ p: 0.5, s: -1 })]).toEqual([-Infinity, -Infinity]);
});

test('simulation-based calibration: true values have uniform ranks among posterior draws', async () => {
  const [RUNS, BINS] = [300, 10];
  const model = new Model({ data: { y: Array(6).fill(0), x: [-1, -0.5, 0, 0.3, 0.8, 1.5] } })
    .addVariable('tau', new HalfNormal(0.5))
    .addVariable('b', new Normal(0, 1))
    .addVariable('z', new Normal(0, 1), { shape: 6 })
    .observe('y', new Poisson({ log: '1 + b * x + tau * z' }));
  const { samples: truth } = await priorPredictive(model, { nSamples: RUNS, ...options });
  const counts = { tau: Array(BINS).fill(0), b: Array(BINS).fill(0) };
  for (let i = 0; i < RUNS; i++) {
    const { trace } = new cobnut.NUTS({ seed: i }).sample(model.withData({ y: truth.y[i] }), {}, BINS - 1, 200, 15);
    for (const name in counts) counts[name][trace[name].filter((x) => x < truth[name][i]).length]++;
  }
  const RARE_CHI2 = 33.7; // Passed once in 10,000 times, with nine degrees of freedom.
  for (const bins of Object.values(counts))
    expect(BINS * mean(bins.map((n) => (n - RUNS / BINS) ** 2 / (RUNS / BINS)))).toBeLessThan(RARE_CHI2);
});

test('a random stream is the same as in the native build', async () => {
  expect(
    (await priorPredictive(new Model().addVariable('x', new Uniform(0, 1)), { seed: 1, nSamples: 1 })).samples.x,
  ).toEqual([0.3476207343725527]);
});

test('a logistic likelihood keeps its digits at extreme logits', () => {
  const x = [-800, -40, -1, 0, 1e-9, 3, 40, 800];
  const y = [1, 0, 1, 1, 0, 0, 1, 0];
  const model = new Model({ data: { x, y } })
    .addVariable('b', new cobnut.Flat())
    .observe('y', new cobnut.Bernoulli({ logit: 'b * x' }));
  const margins = x.map((value, i) => (y[i] ? value : -value));
  const total = (term) => margins.reduce((sum, margin) => sum + term(margin), 0);
  const { logProb, gradients } = model.logProbAndGradient({ b: 1 });
  expectClose(
    logProb,
    total((m) => Math.min(m, 0) - Math.log1p(Math.exp(-Math.abs(m)))),
    1e-14,
  );
  expectClose(
    gradients.b,
    total((m) => m / (1 + Math.exp(m))),
    1e-14,
  );
});
