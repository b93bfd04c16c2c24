import { Chain, Flat, HalfNormal, InputError, Model, massFromCovariance, Normal, NUTS, sample, summary } from 'cobnut';
import { describe, expect, test, vi } from 'vitest';
import { eightSchools } from '../support/models.js';
import { codes, expectClose, expectPosterior, mean, randomStream, sd, Z_LIMIT } from '../support/statistics.js';

const unitNormal = { logProbAndGradient: ({ x }) => ({ logProb: (-x * x) / 2, gradients: { x: -x } }) };
const gaussian = (scales) => new Model().addVariable('x', new Normal(0, scales));
const STANDARD = { mean: 0, sd: 1, q5: -1.6448536, q95: 1.6448536 };

describe('the class', () => {
  test('has the documented defaults, in either form of its constructor', () => {
    expect({ ...new NUTS() }).toMatchObject({
      stepSize: 0.01,
      maxTreeDepth: 10,
      targetAcceptance: 0.8,
      mu: Math.log(0.1),
      gamma: 0.05,
      t0: 10,
      kappa: 0.75,
    });
    const params = { stepSize: 0.2, maxTreeDepth: 7, targetAcceptance: 0.9 };
    expect(new NUTS(0.2, 7, 0.9).getParams()).toStrictEqual(params);
    expect(new NUTS(params).getParams()).toStrictEqual(params);
  });

  test('takes lengths by position or by name, and a run changes no property', () => {
    const nuts = new NUTS({ seed: 1 });
    const before = { ...nuts };
    const run = nuts.sample(unitNormal, { x: 0 }, 50, 100, 2);
    expect(run.trace.x).toHaveLength(50);
    expect(run).toMatchObject({ nSamples: 50, chains: 1, seed: 1 });
    expect(nuts.sample(unitNormal, { x: 0 }, { nSamples: 50, burnIn: 100, thin: 2 }, 7, 7)).toEqual(run);
    expect(nuts.sample(unitNormal, { x: 0 }, 100, 100).trace.x.filter((_, i) => i % 2)).toEqual(run.trace.x);
    expect({ ...nuts }).toEqual(before);
    expect(structuredClone(run)).toEqual(run);
  });

  test.each(
    Object.entries({ stepSize: 0.013, maxTreeDepth: 1, targetAcceptance: 0.95, mu: -5, gamma: 0.5, t0: 3, kappa: 0.6 }),
  )('setting %s changes the next run', (property, value) => {
    const nuts = new NUTS({ seed: 1 });
    const before = nuts.sample(unitNormal, { x: 1 }, 20, 15).stepSize;
    nuts[property] = value;
    expect(nuts.sample(unitNormal, { x: 1 }, 20, 15).stepSize).not.toBe(before);
  });

  test('reports progress, and prints only when asked', () => {
    const log = vi.spyOn(console, 'log').mockImplementation(() => {});
    const fractions = [];
    new NUTS().sample(unitNormal, { x: 0 }, { onProgress: ({ fraction }) => fractions.push(fraction) });
    expect(fractions.at(-1)).toBe(1);
    expect(log).not.toHaveBeenCalled();
    new NUTS().sample(unitNormal, { x: 0 }, { verbose: true });
    expect(log).toHaveBeenLastCalledWith('NUTS: 100%');
    log.mockRestore();
  });
});

describe.each([
  ['a plain object', unitNormal],
  ['a Model', gaussian(1)],
])('the parts, on %s', (_, model) => {
  const nuts = new NUTS({ seed: 3 });

  test('a leapfrog step is the textbook one, and reversible', () => {
    const next = nuts.leapfrog({ x: 1 }, { x: 0.5 }, 0.1, model);
    expect(Object.keys(next)).toEqual(['position', 'momentum']);
    expectClose([next.position.x, next.momentum.x], [1.045, 0.39775], 1e-14);
    const back = nuts.leapfrogStep(next.position, next.momentum, { x: -1.045 }, -0.1, model);
    expectClose([back.position.x, back.momentum.x, back.grad.x], [1, 0.5, -1], 1e-14);
    expectClose(nuts.hamiltonian({ x: 1 }, { x: 0.5 }, model), 0.125 - back.logProb, 1e-14);
  });

  test.each([1, -1])('a tree in direction %i spans the steps that leapfrog takes', (direction) => {
    const H0 = nuts.hamiltonian({ x: 1 }, { x: 0.5 }, model);
    const tree = nuts.buildTree({ x: 1 }, { x: 0.5 }, -H0 - 1, direction, 2, 0.05, model, H0);
    const states = [{ position: { x: 1 }, momentum: { x: 0.5 } }];
    for (let i = 0; i < 4; i++)
      states.push(nuts.leapfrog(states[i].position, states[i].momentum, direction * 0.05, model));
    const [minus, plus] = direction > 0 ? [states[1], states[4]] : [states[4], states[1]];
    const ends = [
      tree.positionMinus,
      tree.momentumMinus,
      tree.gradMinus,
      tree.positionPlus,
      tree.momentumPlus,
      tree.gradPlus,
    ];
    const wanted = [minus, plus].flatMap(({ position, momentum }) => [position.x, momentum.x, -position.x]);
    expectClose(
      ends.map(({ x }) => x),
      wanted,
      1e-13,
    );
    expect(tree).toMatchObject({ nValid: 4, nAlpha: 4, stop: false });
    expect(states.slice(1).some(({ position }) => Math.abs(position.x - tree.positionPrime.x) < 1e-13)).toBe(true);
  });

  test('a tree stops on a U-turn and on a divergence, and counts only states in the slice', () => {
    const H0 = nuts.hamiltonian({ x: 1 }, { x: 0.5 }, model);
    const build = (logSlice, depth, step) => nuts.buildTree({ x: 1 }, { x: 0.5 }, logSlice, 1, depth, step, model, H0);
    expect(build(-H0 - 1, 8, 0.1).stop).toBe(true);
    expect(build(-H0 - 1, 3, 50)).toMatchObject({ stop: true, nValid: 0, nAlpha: 1, alpha: 0 });
    expect(build(-H0 + 1, 1, 0.05)).toMatchObject({ stop: false, nValid: 0 });
  });
});

test('a U-turn is either end moving back towards the other', () => {
  const turns = (pMinus, pPlus) => new NUTS().isUTurn({ x: [5, 5] }, { x: [6, 5] }, { x: pMinus }, { x: pPlus });
  expect([turns([1, 9], [1, -9]), turns([-1, 0], [1, 0]), turns([1, 0], [-1, 0])]).toEqual([false, true, true]);
});

// The same test of `sample`'s transition, and of trees that are biased on purpose, is in tests/cpp.
describe('a sampler assembled from buildTree leaves exact draws exact', () => {
  function largestZ(step, { keepsStopped = false } = {}) {
    const model = gaussian([1, 3]);
    const nuts = new NUTS({ seed: 1 });
    const { uniform, normal, normals } = randomStream(1);
    const transition = (position) => {
      const momentum = { x: normals(2) };
      const H0 = nuts.hamiltonian(position, momentum, model);
      const logSlice = Math.log(uniform()) - H0;
      const ends = { Minus: [position, momentum], Plus: [position, momentum] };
      for (let depth = 0, valid = 1; depth < 10; depth++) {
        const side = uniform() < 0.5 ? 'Minus' : 'Plus';
        const tree = nuts.buildTree(...ends[side], logSlice, side === 'Plus' ? 1 : -1, depth, step, model, H0);
        ends[side] = [tree[`position${side}`], tree[`momentum${side}`]];
        if ((!tree.stop || keepsStopped) && uniform() < tree.nValid / valid) position = tree.positionPrime;
        valid += tree.nValid;
        if (tree.stop || nuts.isUTurn(ends.Minus[0], ends.Plus[0], ends.Minus[1], ends.Plus[1])) break;
      }
      return position.x;
    };
    const starts = Array.from({ length: keepsStopped ? 5000 : 20_000 }, () => [normal(), 3 * normal()]);
    const draws = starts.map((x) => transition({ x }));
    expect(mean(draws.map((x, i) => x[0] !== starts[i][0]))).toBeGreaterThan(0.5);
    const moments = [([a]) => a * a - 1, ([, b]) => b * b - 9, ([a, b]) => a * b].map((f) => draws.map(f));
    return Math.max(...moments.map((values) => (Math.abs(mean(values)) / sd(values)) * Math.sqrt(draws.length)));
  }

  test.each([0.3, 1.2])('at step %f', (step) => expect(largestZ(step)).toBeLessThan(Z_LIMIT));
  test('unless it keeps a subtree that turned', () =>
    expect(largestZ(0.3, { keepsStopped: true })).toBeGreaterThan(Z_LIMIT));
});

describe('known faults of samplers', () => {
  const fixed = (model, options, init = {}, draws = 200) =>
    new NUTS({ seed: 1, mass: 'identity', ...options }).sample(model, init, draws, 0);

  test.each([0.05, 0.1, 0.2, 0.4, 0.5])('U-turns between subtrees are seen, at step %f', (stepSize) => {
    const run = fixed(gaussian(Array(100).fill(1)), { stepSize });
    expect(mean(run.stats.nSteps) * stepSize).toBeLessThan(10);
  });

  test('the U-turn test follows the metric', () => {
    const depths = (scales) =>
      fixed(gaussian(scales), { stepSize: 0.3, mass: massFromCovariance(scales.map((s) => s * s)) }, { x: scales })
        .stats.treeDepth;
    expect(depths([1024, 1 / 64])).toEqual(depths([1, 1]));
  });

  test.each([1e4, -1e4])('a constant of %f in the density changes no draw', (constant) => {
    const shifted = gaussian([1, 3]).potential('constant', constant);
    const draws = (model) => fixed(model, { stepSize: 0.7 }, { x: [1, 1] }, 30).trace.x;
    expectClose(draws(shifted), draws(gaussian([1, 3])), 1e-9, 1);
  });

  test.each([NaN, Infinity, -Infinity])('a density or gradient of %f now and then does not ruin adaptation', (bad) => {
    let calls = 0;
    const logProbAndGradient = ({ x }) => ({
      logProb: ++calls % 97 ? (-x * x) / 2 : bad,
      gradients: { x: calls % 89 ? -x : bad },
    });
    const run = new NUTS({ seed: 1, targetAcceptance: 0.8 }).sample({ logProbAndGradient }, { x: 0.3 });
    expect(run.stepSize).toBeGreaterThan(0.1);
    expect(new Set(run.trace.x).size).toBeGreaterThan(500);
    expect(codes(run)).toContain('divergences');
  });

  test('the step is frozen after warm-up, and a Chain makes the transitions that sample does', async () => {
    const chain = new Chain(eightSchools(), { seed: 5, nWarmup: 60 });
    const steps = Array.from({ length: 100 }, () => chain.step());
    const run = await sample(eightSchools(), { seed: 5, nWarmup: 60, nSamples: 40, thin: 1, chains: 1 });
    const kept = steps.filter((step) => !step.warmup);
    expect(kept.map((step) => step.values.tau)).toEqual(run.trace.tau);
    expect(new Set(kept.map((step) => step.stepSize))).toEqual(new Set([run.stepSize]));
    steps.slice(1).forEach((step, i) => {
      expect(step.start).toEqual(steps[i].values);
      expect(step.trajectory).toHaveLength(step.nSteps);
      expect([step.start, ...step.trajectory.map((point) => point.values)]).toContainEqual(step.values);
    });
    chain.dispose();
    chain.dispose();
    expect(() => chain.step()).toThrow(/disposed/);
  });

  test.each([0, 1, 19, 20, 149, 150])('a warm-up of %i draws leaves a sound step', (nWarmup) => {
    const { stepSize } = new NUTS({ stepSize: 0.123, seed: 1 }).sample(gaussian([1, 2]), {}, 10, nWarmup);
    if (nWarmup === 0) expect(stepSize).toBe(0.123);
    expect(stepSize).toBeGreaterThan(0.05);
    expect(stepSize).toBeLessThan(2);
  });

  test.each(['dense', 'lowRank'])(
    'a %s metric from fewer draws than dimensions still samples rightly',
    async (mass) => {
      const run = await sample(gaussian(Array(80).fill(1)), { mass, nWarmup: 60, nSamples: 500, seed: 1, workers: 0 });
      expectPosterior(run, { 'x[0]': STANDARD, 'x[79]': STANDARD });
    },
  );

  test('a start at the mode, and a coordinate with a linear density, are no trouble', () => {
    const logProbAndGradient = ({ x, y }) => ({
      logProb: y > 0 ? (-x * x) / 2 - y : -Infinity,
      gradients: { x: -x, y: -1 },
    });
    const run = new NUTS({ seed: 1 }).sample({ logProbAndGradient }, { x: 0, y: 1 }, 6000);
    expectPosterior(run, { x: STANDARD, y: { mean: 1, q95: Math.log(20) } });
  });

  test('scales from 1e-6 to 1e6, and a mean of 1e8, are found', async () => {
    const model = new Model()
      .addVariable('x', new Flat(), { shape: 3 })
      .residuals('r', '(x - [0, 0, 1e8]) / [1e-6, 1e6, 1]');
    const run = await sample(model, { seed: 1, workers: 0 });
    expectPosterior(run, { 'x[0]': { mean: 0, sd: 1e-6 }, 'x[1]': { mean: 0, sd: 1e6 }, 'x[2]': { mean: 1e8, sd: 1 } });
    expect(run.warnings).toEqual([]);
  });

  test('every pair of seed and chain has a stream of its own', async () => {
    const runs = await Promise.all([0, 1, 2, 3].map((seed) => sample(gaussian(1), { seed, nWarmup: 5, nSamples: 1 })));
    expect(new Set(runs.flatMap((run) => run.trace.x)).size).toBe(16);
    const unseeded = await sample(gaussian(1), { nSamples: 5 });
    expect((await sample(gaussian(1), { nSamples: 5, seed: unseeded.seed })).trace).toEqual(unseeded.trace);
  });
});

describe('plain models', () => {
  test('one with only logProb, arrays, its own names and derived quantities', () => {
    const model = {
      getFreeVariableNames: () => ['a', 'b'],
      logProb: ({ a, b }) => -(a * a + (b[0] - 3) ** 2 + b[1] ** 2 / 4) / 2,
      computeDeterministics(trace) {
        trace.twice = trace.a.map((a) => 2 * a);
      },
    };
    const run = new NUTS({ seed: 1 }).sample(model, { b: new Float32Array(2) }, 2000);
    expect(summary(run).map((row) => row.name)).toEqual(['a', 'b[0]', 'b[1]', 'twice']);
    expectPosterior(run, { a: STANDARD, 'b[0]': { mean: 3, sd: 1 }, 'b[1]': { mean: 0, sd: 2 } });
  });

  test('one may change its input, and may call the library', () => {
    const inner = gaussian([1, 1]);
    const meddling = {
      logProbAndGradient(values) {
        const answer = inner.logProbAndGradient(values);
        values.x.fill(NaN);
        return answer;
      },
    };
    expectPosterior(new NUTS({ seed: 1 }).sample(meddling, { x: [0, 0] }), { 'x[1]': STANDARD });
  });
});

describe('each fault gives a clear error, and the next call works', () => {
  const returning = (answer) => ({ logProbAndGradient: answer });
  const run = (model, init, options) => () => new NUTS().sample(model, init, options);

  test.each([
    ['no start', run(unitNormal), /variables are unknown/],
    ['a NaN start', run(unitNormal, { x: NaN }), /x is NaN/],
    ['an infinite start', run(unitNormal, { x: Infinity }), /'x' is .*finite/],
    ['a misspelt start', run(eightSchools(), { taus: 1 }), /'taus'.*Did you mean 'tau'/],
    ['a start of the wrong size', run(eightSchools(), { z: [1, 2] }), /2 entries for 'z'/],
    [
      'a start outside the support',
      run(new Model().addVariable('s', new HalfNormal(1)), { s: -1 }),
      /-1 given for 's' is outside the support/,
    ],
    ['a NaN density', run({ logProb: () => NaN }, { x: 0 }), /log density is NaN/],
    ['a flat density', run({ logProb: () => 0 }, { x: 0 }), /improper/],
    [
      'a flipped gradient',
      run(
        returning(({ x }) => ({ logProb: -x * x, gradients: { x: 2 * x } })),
        { x: 1 },
      ),
      /gradient for 'x' is 2.*slope -2/,
    ],
    [
      'a missing gradient',
      run(
        returning(() => ({ logProb: 0, gradients: {} })),
        { x: 1 },
      ),
      /gradient has no value for 'x'/,
    ],
    [
      'a short gradient',
      run(
        returning(() => ({ logProb: 0, gradients: { x: [1] } })),
        { x: [1, 2] },
      ),
      /1 entries for 'x', which needs 2/,
    ],
    [
      'an async model',
      run(
        returning(async () => ({})),
        { x: 1 },
      ),
      /a promise/,
    ],
    ['a model that returns nothing', run({ logProb() {} }, { x: 1 }), /gave undefined/],
    ['no model', run(null, { x: 1 }), /needs a Model/],
    ['an empty model', run(new Model()), /no free variables/],
    ['an unknown option', run(unitNormal, { x: 0 }, { nSample: 5 }), /unknown option 'nSample'.*nSamples/],
    [
      'a wrong option',
      () => new NUTS({ targetAcceptance: 80 }),
      /targetAcceptance must be a number between 0 and 1, but is 80/,
    ],
    ['too many draws', run(eightSchools(), {}, 1e8), /past the limit/],
  ])('%s', (_, act, message) => {
    expect(act).toThrow(message);
    expect(act).toThrow(InputError);
    expect(new NUTS().sample(unitNormal, { x: 0 }, 5, 5).trace.x).toHaveLength(5);
  });

  test("a model's own exception comes out unchanged", async () => {
    const thrown = new RangeError('mine');
    let calls = 0;
    const model = {
      logProb({ x }) {
        if (++calls % 200 === 0) throw thrown;
        return -x * x;
      },
    };
    await expect(sample(model, { init: { x: 0 } })).rejects.toBe(thrown);
    await expect((async () => run(model, { x: 0 })())()).rejects.toBe(thrown);
  });
});
