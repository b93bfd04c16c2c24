import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import {
  coreInfo,
  Flat,
  fit,
  gaussNewtonMass,
  InputError,
  Model,
  Normal,
  NUTS,
  priorPredictive,
  sample,
  useWorkers,
} from 'cobnut';
import { afterEach, describe, expect, test } from 'vitest';
import { root } from '../support/files.js';
import { eightSchools } from '../support/models.js';

const short = { seed: 7, nSamples: 200, nWarmup: 200 };
const endless = { nWarmup: 1e8, nSamples: 1 };
const workerFile = createRequire(import.meta.url).resolve('cobnut/worker');

afterEach(() => useWorkers());

test('a seed gives the same run with 0, 1 or 2 workers, and streams exactly its draws', async () => {
  const runs = [];
  for (const workers of [0, 1, 2]) {
    const streamed = [[], [], [], []];
    const fractions = [];
    const onDraws = ({ chain, first, trace }) => streamed[chain].splice(first, 0, ...trace.tau);
    runs.push(
      await sample(eightSchools(), {
        ...short,
        workers,
        onDraws,
        onProgress: ({ fraction }) => fractions.push(fraction),
      }),
    );
    expect(streamed.flat()).toEqual(runs[0].trace.tau);
    expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
    expect(fractions.at(-1)).toBe(1);
  }
  expect(runs[1]).toEqual(runs[0]);
  expect(runs[2]).toEqual(runs[0]);
});

describe.each([0, 2])('with %i workers', (workers) => {
  test("cancelling rejects with the signal's reason, and the next call works", async () => {
    const controller = new AbortController();
    const reason = new Error('enough');
    const options = { ...endless, workers, signal: controller.signal };
    await expect(sample(eightSchools(), { ...options, onProgress: () => controller.abort(reason) })).rejects.toBe(
      reason,
    );
    await expect(sample(eightSchools(), options)).rejects.toBe(reason);
    await expect(sample(eightSchools(), { ...endless, workers, signal: AbortSignal.timeout(1) })).rejects.toThrow(
      /timeout/,
    );
    expect((await sample(eightSchools(), { ...short, workers })).trace.mu).toHaveLength(800);
  });

  test("a refusal and a callback's exception both end the run", async () => {
    await expect(sample(eightSchools(), { workers, init: { tau: -1 } })).rejects.toThrow(InputError);
    const onProgress = () => {
      throw new RangeError('mine');
    };
    await expect(sample(eightSchools(), { ...endless, workers, onProgress })).rejects.toThrow(RangeError);
  });

  test('many calls at once each get their own answer', async () => {
    const means = Array.from({ length: 30 }, (_, i) => i);
    const fits = await Promise.all(
      means.map((mu) => fit(new Model().addVariable('x', new Normal(mu, 1)), { workers })),
    );
    expect(fits.map(({ values }) => Math.abs(Math.round(values.x)))).toEqual(means);
  });
});

test('a worker that dies rejects its call, and another takes its place', async () => {
  const started = [];
  useWorkers(() => started[started.push(new Worker(workerFile)) - 1]);
  await expect(
    sample(eightSchools(), { ...endless, workers: 1, onProgress: () => started[0].terminate() }),
  ).rejects.toThrow(/worker stopped unexpectedly/);
  await sample(eightSchools(), { ...short, workers: 1 });
  expect(started).toHaveLength(2);
});

test('where no worker can start, work runs in the calling thread', async () => {
  const expected = await sample(eightSchools(), { ...short, workers: 0 });
  useWorkers(() => new Worker('throw new Error()', { eval: true }));
  expect(await sample(eightSchools(), { ...short, workers: 2 })).toEqual(expected);
});

test('an idle pool does not keep Node alive, and a busy one does', () => {
  const script = `import { Model, Normal, sample } from 'cobnut';
    const model = new Model().addVariable('x', new Normal(0, 1));
    for (const workers of [2, 2, 0]) console.log(String((await sample(model, { workers })).trace.x.length));`;
  // The pool's own timer would end its workers after 30 s.
  expect(
    execFileSync(process.execPath, ['--input-type=module', '-e', script], { cwd: root, timeout: 25_000 }).toString(),
  ).toBe('4000\n'.repeat(3));
});

describe('the core', () => {
  test('is vectorised', () => expect(coreInfo().vectorisation).toMatch(/SSE2/));

  test('keeps its memory flat over 10,000 finished, refused and throwing runs in one loop', () => {
    const throwing = {
      logProb({ x }) {
        if (Math.abs(x) > 0.1) throw new RangeError('mine');
        return -x * x;
      },
    };
    const loop = (count) => {
      for (let i = 0; i < count; i += 3) {
        const model = new Model().addVariable('x', new Normal(i + 2, 1));
        new NUTS().sample(model, {}, 4, 4);
        expect(() => new NUTS().sample(model, { y: 1 })).toThrow(InputError);
        expect(() => new NUTS().sample(throwing, { x: 0 })).toThrow(RangeError);
      }
      return coreInfo().allocatedBytes;
    };
    const before = loop(100);
    expect(loop(10_000) - before).toBeLessThan(10_000);
  });

  test('keeps its memory flat over 1,000 cancelled runs', async () => {
    const model = eightSchools();
    const loop = async (count) => {
      for (let i = 0; i < count; i++) {
        const controller = new AbortController();
        const run = sample(model, {
          nWarmup: 0,
          nSamples: 2,
          workers: 0,
          signal: controller.signal,
          onProgress: () => controller.abort(),
        });
        await expect(run).rejects.toThrow(/aborted/);
      }
      return coreInfo().allocatedBytes;
    };
    const before = await loop(5);
    expect((await loop(1000)) - before).toBeLessThan(1000);
  });

  test('keeps its memory flat over many uses of one model', async () => {
    const model = eightSchools();
    const loop = async (count) => {
      for (let i = 0; i < count; i++) {
        gaussNewtonMass(model, await fit(model, { workers: 0 }));
        await priorPredictive(model, { nSamples: 1, workers: 0 });
      }
      return coreInfo().allocatedBytes;
    };
    const before = await loop(3);
    expect((await loop(50)) - before).toBeLessThan(1000);
  });

  test('may grow its memory in the middle of a run', () => {
    let calls = 0;
    const plain = (grows) => ({
      logProbAndGradient({ x }) {
        if (grows && ++calls === 50) new Model().addVariable('big', new Flat()).potential('p', 'big * sum(eye(2000))');
        return { logProb: -x * x, gradients: { x: -2 * x } };
      },
    });
    const [grown, steady] = [true, false].map(
      (grows) => new NUTS({ seed: 1 }).sample(plain(grows), { x: 1 }, 50, 50).trace,
    );
    expect(grown).toEqual(steady);
  });
});
