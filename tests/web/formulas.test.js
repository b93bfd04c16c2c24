import {
  Bernoulli,
  Dirichlet,
  Flat,
  fit,
  HalfNormal,
  InputError,
  Model,
  MultivariateNormal,
  Normal,
  Poisson,
  sample,
  Uniform,
  VonMises,
} from 'cobnut';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fixture } from '../support/files.js';
import { eightSchools, SCHOOLS } from '../support/models.js';
import { expectClose, randomStream } from '../support/statistics.js';

const VALUES = {
  a: 2,
  v: [1, 2, 4],
  M: [
    [1, 2, 3],
    [4, 5, 6],
  ],
  S: [
    [4, 2],
    [2, 5],
  ],
};
const SHAPES = { a: [], v: [3], M: [2, 3], S: [2, 2] };
const data = { n: 2, group: [2, 0, 0], 'odd name': 7, 'a.b': 3 };

function freeModel() {
  const model = new Model({ data });
  for (const [name, shape] of Object.entries(SHAPES)) model.addVariable(name, new Flat(), { shape });
  return model;
}

const valueAt = async (model, init) => (await fit(model, { init, maxSteps: 0, workers: 0 })).values.out;

function expectGradient(model, values) {
  const { gradients } = model.logProbAndGradient(values);
  for (const [name, value] of Object.entries(values)) {
    const flat = [value].flat(2);
    const at = (i, change) => model.logProb({ ...values, [name]: flat.with(i, flat[i] + change) });
    expectClose(
      [gradients[name]].flat(),
      flat.map((_, i) => (at(i, 1e-6) - at(i, -1e-6)) / 2e-6),
      1e-5,
      1,
    );
  }
}

test.each([
  ['1 + a * 3 - 4 / a', 5],
  ['-a ^ 2', -4],
  ['a ** 3 ** 2', 512],
  ['a ^ -1 + .5e1', 5.5],
  ['v ^ a', [1, 4, 16]],
  ['(a - 5) ^ 3', -27],
  ['[a > 1, a >= 3, a < 1, a <= 3, a == 7, a != 7]', [1, 0, 0, 1, 0, 1]],
  ['a > 3 ? 1 : a > 1 ? 2 : 3', 2],
  ['v > 3 ? sqrt(v - 3) : -v', [-1, -2, 1]],
  ['`odd name` + a.b * a', 13],
  ['M + v', [2, 4, 7, 5, 7, 10]],
  ['v[:, None] * [1, a]', [1, 2, 2, 4, 4, 8]],
  ['M @ v', [17, 38]],
  ['[1, a] @ M', [9, 12, 15]],
  ['S @ M', [12, 18, 24, 22, 29, 36]],
  ['v[2] + M[1, 0]', 8],
  ['v[group]', [4, 1, 1]],
  ['v[1:3] + v[:n]', [3, 6]],
  ['M[:, n]', [3, 6]],
  ['M[1, group]', [6, 4, 4]],
  ['[sum(M), mean(M), min(M), max(M)]', [21, 3.5, 1, 6]],
  ['sum(M, 0) + max(M, 0)', [9, 12, 15]],
  ['mean(M, 1) - min(M, -1)', [1, 1]],
  ['logsumexp(log(M), 1)', [Math.log(6), Math.log(15)]],
  ['logaddexp(a + 900, 900) - 900', Math.log1p(Math.exp(2))],
  ['dot(v, v)', 21],
  ['outer([1, a], v)', [1, 2, 4, 2, 4, 8]],
  ['cumsum(v)', [1, 3, 7]],
  ['softmax(log(v))', [1 / 7, 2 / 7, 4 / 7]],
  ['reshape(M, 3, 2)[1]', [3, 4]],
  ['transpose(M)', [1, 4, 2, 5, 3, 6]],
  ['diag(S)', [4, 5]],
  ['diag([a, 3]) + eye(n)', [3, 0, 0, 4]],
  ['cholesky(S)', [2, 0, 1, 2]],
  ['solve(S, [8, 6 * a])', [1, 2]],
  ['[minimum(a, 1), maximum(a, 1), abs(1 - a)]', [1, 2, 1]],
  ['degrees(atan2(a, -a)) + radians(180) / pi', 136],
])('%s', async (formula, expected) => {
  expectClose(await valueAt(freeModel().deterministic('out', formula), VALUES), expected, 1e-12, 1);
  const constant = new Model({ data: { ...data, ...VALUES } })
    .addVariable('x', new Normal(0, 1))
    .deterministic('out', formula);
  expectClose(await valueAt(constant, {}), expected, 1e-12, 1);
  expectGradient(freeModel().potential('p', `sin((${formula}) / 10)`), VALUES);
});

test.each(Object.entries(fixture('scipy.json').functions))('%s agrees with SciPy', async (name, { x, y }) => {
  const model = new Model().addVariable('x', new Flat(), { shape: x.length }).deterministic('out', `${name}(x)`);
  expectClose(await valueAt(model, { x }), y, 2e-15 * (name === 'lgamma' ? 10 : 1), 1e-300);
});

describe('a recurrence agrees with a loop', () => {
  const y = randomStream(1).normals(300);
  test.each([
    [['a'], 'b * x[t - 1] + y[t]', (x, t, _, b) => b * x[t - 1] + y[t]],
    [
      [1, 'a'],
      'b * x[t - 1] - 0.3 * x[t - 2] + a * y[t - 1]',
      (x, t, a, b) => b * x[t - 1] - 0.3 * x[t - 2] + a * y[t - 1],
    ],
    [['a'], 'x[t - 1] * cos(b * y[t]) + t / 300', (x, t, _, b) => x[t - 1] * Math.cos(b * y[t]) + t / 300],
    [['a'], 'tanh(b * x[t - 1]) + exp(a * y[t]) / 9', (x, t, a, b) => Math.tanh(b * x[t - 1]) + Math.exp(a * y[t]) / 9],
    [[], 'a * y[t] + b', (_, t, a, b) => a * y[t] + b],
  ])('%j, then %s', async (init, step, next) => {
    const values = { a: 0.4, b: 0.7 };
    const model = new Model({ data: { y } }).addVariable('a', new Flat()).addVariable('b', new Flat());
    model.recurrence('x', { length: 300, init, step }).deterministic('out', 'x').potential('p', 'sin(x)');
    const x = init.map((first) => values[first] ?? first);
    while (x.length < 300) x.push(next(x, x.length, values.a, values.b));
    expectClose(await valueAt(model, values), x, 1e-12, 1);
    expectGradient(model, values);
  });
});

describe('a shortened sum of squares keeps its value and gradient', () => {
  const { uniform, normals } = randomStream(3);
  const indices = (limit) => Array.from({ length: 200 }, () => Math.floor(limit * uniform()));
  const rows = {
    g: indices(29),
    h: indices(20),
    x: normals(200),
    y: normals(200),
    w: indices(3),
    W: Array.from({ length: 200 }, () => normals(200)),
  };
  const values = { u: normals(30), b: normals(3) };

  test.each([
    'y - b[0] - b[1] * x',
    'y - u[g]',
    'w * (y - u[g] - b[0] * x) + b[1]',
    'y - exp(u)[g] * x - b[w]',
    'y - u[g] - u[h] * x',
    '(y - u[g])[h] + b[0]',
    'W @ u[g] - y',
    'y - u[g] * b[0]',
  ])('%s', (formula) => {
    const base = () =>
      new Model({ data: rows }).addVariable('u', new Flat(), { shape: 30 }).addVariable('b', new Flat(), { shape: 3 });
    // abs hides the structure.
    const [short, plain] = [formula, `abs(${formula})`].map((r) => base().residuals('r', r).logProbAndGradient(values));
    expectClose(
      [short.logProb, short.gradients.u, short.gradients.b],
      [plain.logProb, plain.gradients.u, plain.gradients.b],
      1e-11,
      10,
    );
  });
});

describe('properties', () => {
  const settings = { seed: 1, numRuns: 300 };
  const point = { a: 0.7, v: randomStream(2).normals(300) };
  const vectorModel = () => new Model().addVariable('a', new Flat()).addVariable('v', new Flat(), { shape: 300 });
  const UNARY = {
    'sin(#)': Math.sin,
    'cos(#)': Math.cos,
    '-(#)': (x) => -x,
    'log(1 + (#)^2)': (x) => Math.log(1 + x * x),
    'exp(tanh(#))': (x) => Math.exp(Math.tanh(x)),
  };
  const BINARY = {
    '(#) + (%)': (x, y) => x + y,
    '(#) - (%)': (x, y) => x - y,
    '(#) * (%)': (x, y) => x * y,
    '(#) / (2 + sin(%))': (x, y) => x / (2 + Math.sin(y)),
  };
  const { tree } = fc.letrec((self) => ({
    tree: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom(
        ['a', (a) => a],
        ['v', (_, v) => v],
        ['v', (_, v) => v],
        ...[0, 1, -1, 2.5].map((c) => [`${c}`, () => c]),
      ),
      fc
        .tuple(fc.constantFrom(...Object.entries(UNARY)), self('tree'))
        .map(([[form, f], [text, g]]) => [form.replace('#', text), (a, v) => f(g(a, v))]),
      {
        weight: 3,
        arbitrary: fc
          .tuple(fc.constantFrom(...Object.entries(BINARY)), self('tree'), self('tree'))
          .map(([[form, f], [left, g], [right, h]]) => [
            form.replace('#', left).replace('%', right),
            (a, v) => f(g(a, v), h(a, v)),
          ]),
      },
    ),
  }));

  test('simplifying, fusing and blocking change neither a value nor its gradient', () => {
    const property = fc.property(tree, ([text, f]) => {
      const { logProb, gradients } = vectorModel().potential('p', `(${text}) + 0 * v`).logProbAndGradient(point);
      const total = (a) => point.v.reduce((sum, v) => sum + f(a, v), 0);
      expectClose(logProb, total(point.a), 1e-10, 300);
      expectClose(gradients.a, (total(point.a + 1e-6) - total(point.a - 1e-6)) / 2e-6, 1e-5, 300);
      expectClose(
        gradients.v,
        point.v.map((v) => (f(point.a, v + 1e-6) - f(point.a, v - 1e-6)) / 2e-6),
        1e-4,
        10,
      );
    });
    fc.assert(property, settings);
  });

  test('any text is a formula or is refused as input', () => {
    const tokens = [
      ...'()[]:,?+-*/^@<` avMSn012.',
      '==',
      'None',
      'group',
      '1e9',
      'é',
      ...'sum max eye diag solve reshape cholesky outer cumsum softmax'.split(' ').map((f) => `${f}(`),
    ];
    const model = freeModel();
    let count = 0;
    const property = fc.property(
      fc.oneof(fc.string({ unit: fc.constantFrom(...tokens), maxLength: 8 }), fc.string({ unit: 'binary' })),
      (text) => {
        try {
          model.deterministic(`d${count++}`, text, { record: false });
        } catch (error) {
          expect(error).toBeInstanceOf(InputError);
        }
      },
    );
    fc.assert(property, { ...settings, numRuns: 5000 });
  });
});

describe('bad input is refused where it is written, and changes nothing', () => {
  test.each([
    [
      'an unknown name',
      (m) => m.deterministic('d', 'mu + tua * z'),
      /unknown name 'tua'.*Did you mean 'tau'\?[\s\S]*mu \+ tua \* z\n +\^/,
    ],
    ['an unknown function', (m) => m.deterministic('d', 'exq(mu)'), /'exq'.*Did you mean 'exp'/],
    ['broken syntax', (m) => m.deterministic('d', 'mu + (tau'), /expected '\)'/],
    ['deep nesting', (m) => m.deterministic('d', `${'('.repeat(1e5)}1${')'.repeat(1e5)}`), /nested|limit/],
    ['mismatched shapes', (m) => m.deterministic('d', 'z + [1, 2]'), /\(8\).*\(2\)/],
    [
      'a column against a vector',
      (m) => m.observe('o', new Normal('z[:, None]', 1), SCHOOLS.y),
      /\(8, 1\).*does not broadcast to.*\(8\)/,
    ],
    ['an index out of range', (m) => m.deterministic('d', 'z[[0, 8]]'), /8.*(range|0 to 7)/],
    ['an index that is not data', (m) => m.deterministic('d', 'z[mu]'), /data/],
    ['a name used twice', (m) => m.addVariable('mu', new Flat()), /'mu' is already defined/],
    ['a name from the data', (m) => m.addVariable('sigma', new Flat()), /'sigma' is already in the data/],
    ['a NaN observation', (m) => m.observe('o', new Normal(0, 1), [1, NaN]), /values\[1\] is NaN/],
    [
      'missing data',
      () =>
        new Model({
          data: {
            y: [
              [1, 2],
              [3, null],
            ],
          },
        }),
      /y\[1,1\] is null/,
    ],
    ['text as data', () => new Model({ data: { y: ['1'] } }), /y\[0\] is '1'/],
    ['ragged data', () => new Model({ data: { y: [[1, 2], [3]] } }), /y\[1\] is an array of length 1/],
    ['no observed values', (m) => m.observe('o', new Normal(0, 1)), /the data have no 'o'/],
    [
      'an observation outside the support',
      (m) => m.observe('o', new Poisson('tau'), [1, 2.5]),
      /o\[1\] = 2.5 is outside the support of Poisson/,
    ],
    [
      'an observation outside its bounds',
      (m) => m.observe('o', new Normal('mu', 1), [1, -2], { lower: 0 }),
      /o\[1\] = -2 is outside/,
    ],
    ['a discrete variable', (m) => m.addVariable('k', new Bernoulli(0.5)), /'k': Bernoulli is discrete/],
    ['a negative scale', (m) => m.addVariable('k', new HalfNormal([1, -2])), /sigma\[1\] must be positive, but is -2/],
    ['a missing argument', () => new Normal(0), /Normal: sigma is undefined/],
    ['crossed limits', (m) => m.addVariable('k', new Uniform(2, 1)), /high must be/],
    [
      'a matrix that is not positive definite',
      (m) =>
        m.addVariable(
          'k',
          new MultivariateNormal(0, {
            covariance: [
              [1, 2],
              [2, 1],
            ],
          }),
        ),
      /positive definite/,
    ],
    ['bounds with no normaliser', (m) => m.addVariable('k', new VonMises(0, 1), { lower: 0 }), /cannot be truncated/],
    ['a huge shape', (m) => m.addVariable('k', new Dirichlet([1, 1]), { shape: [1e9, 2] }), /limit/],
    [
      'a recurrence that looks ahead',
      (m) => m.recurrence('r', { length: 5, init: [1], step: 'r[t + 1]' }),
      /at t = 1: index 2 is/,
    ],
    ['other data of another shape', (m) => m.withData({ y: [1, 2] }), /does not broadcast/],
    ['other data of another name', (m) => m.withData({ Y: 1 }), /no data named 'Y'/],
  ])('%s', (_, act, message) => {
    const model = eightSchools();
    expect(() => act(model)).toThrow(message);
    expect(model.toJSON()).toEqual(eightSchools().toJSON());
    expect(model.addVariable('k', new Flat()).getFreeVariableNames()).toEqual(['mu', 'tau', 'z', 'k']);
  });
});

describe('a model as data', () => {
  const model = () =>
    eightSchools()
      .addVariable('w', new Normal([0, 'mu'], 1), { lower: [-Infinity, 0], upper: Infinity })
      .recurrence('r', { length: 3, init: [0.5], step: 'r[t - 1] * mu', record: true });
  const draws = async (given) => (await sample(given, { seed: 1, nSamples: 20, nWarmup: 20 })).trace;

  test('survives JSON, infinite bounds included, and serves in place of the model', async () => {
    const text = JSON.stringify(model());
    expect(Model.fromJSON(text).toJSON()).toEqual(JSON.parse(text));
    expect(await draws(JSON.parse(text))).toEqual(await draws(model()));
  });

  test('a saved file of format version 1 opens', () => {
    const { model, values, logProb } = fixture('saved-model-1.json');
    expectClose(Model.fromJSON(model).logProb(values), logProb, 1e-12);
    expect(() => Model.fromJSON({ ...model, version: 99 })).toThrow(/version 99/);
  });

  test('holds copies of its arrays, and withData leaves the original alone', () => {
    const y = new Float64Array(SCHOOLS.y);
    const original = eightSchools({ ...SCHOOLS, y });
    const point = { mu: 1, tau: 2, z: Array(8).fill(0.5) };
    y.fill(0);
    expect(original.withData({ y }).logProb(point)).toBe(eightSchools({ ...SCHOOLS, y }).logProb(point));
    expect(original.logProb(point)).toBe(eightSchools().logProb(point));
  });

  test('may be added to while it is being sampled', async () => {
    const growing = eightSchools();
    let added = 0;
    const run = await sample(growing, {
      seed: 1,
      workers: 0,
      nSamples: 5000,
      onProgress: () => growing.addVariable(`x${added++}`, new Normal(0, 1)),
    });
    expect(run.trace.mu).toEqual((await sample(eightSchools(), { seed: 1, workers: 0, nSamples: 5000 })).trace.mu);
  });
});

test.each(['a\0b', 'θ𝛼', `${'long '.repeat(9)}é`])('the name %j crosses to the core and back unchanged', (name) => {
  expect(new Model().addVariable(name, new Normal(0, 1)).getFreeVariableNames()).toEqual([name]);
});
