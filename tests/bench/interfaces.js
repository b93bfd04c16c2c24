// Times each way of calling the library, at a usual size and at ten times it. It runs in Node and in a page.
import {
  Bernoulli,
  Chain,
  Flat,
  fit,
  laplaceSamples,
  logEvidence,
  loo,
  Model,
  Normal,
  NUTS,
  posteriorPredictive,
  sample,
  summary,
  toCSV,
} from 'cobnut';
import { BinaryModelCartesian, chi2, readOIFITS, simulate, vltiOIData, writeOIFITS } from 'cobnut/interferometry';

const options = { seed: 1, workers: 0 };

function logistic(rows) {
  const X = Array.from({ length: rows }, (_, i) => Array.from({ length: 5 }, (_, j) => Math.sin(i * i * (j + 1))));
  const y = X.map((x, i) => Math.sin(7 * i) < x[0] - x[1]);
  return new Model({ data: { X, y } })
    .addVariable('b', new Normal(0, 2), { shape: 5 })
    .observe('y', new Bernoulli({ logit: 'X @ b' }));
}

/** Milliseconds, at the first call and as the median of three more. */
async function coldAndWarm(work) {
  const times = [];
  for (let i = 0; i < 4; i++) {
    const began = performance.now();
    await work();
    times.push(performance.now() - began);
  }
  return [times[0], times.slice(1).sort((a, b) => a - b)[1]];
}

async function jobsAt(scale) {
  const model = logistic(200 * scale);
  const best = await fit(model, options);
  const run = await sample(model, { ...options, chains: 1 });
  const wide = await sample(new Model().addVariable('x', new Normal(0, 1), { shape: 10 * scale }), options);
  const binary = new BinaryModelCartesian({ dra: 6, ddec: -4, flux: 0.1 });
  const data = simulate(
    binary,
    vltiOIData({ hourAngles: Array.from({ length: 15 * scale }, (_, i) => (0.4 * i) / scale - 3) }),
    { seed: 1 },
  );
  const file = writeOIFITS(data);
  const plain = {
    logProbAndGradient: ({ x }) => ({
      logProb: -x.reduce((sum, v) => sum + v * v, 0) / 2,
      gradients: { x: x.map((v) => -v) },
    }),
  };
  const point = { b: [0, 0, 0, 0, 0] };
  const repeat = (work) => () => {
    for (let i = 0; i < 1000; i++) work();
  };
  const chain = new Chain(model, { seed: 1, nWarmup: 100 });
  const nuts = new NUTS({ seed: 1 });
  return {
    'build a logistic regression of 200 rows': () => logistic(200 * scale),
    'its `NUTS.sample`': () => nuts.sample(model),
    'its `sample`, one chain in a worker': () => sample(model, { seed: 1, chains: 1, workers: 1 }),
    'its `fit`': () => fit(model, options),
    'its `laplaceSamples`': () => laplaceSamples(model, best, options),
    'its `logEvidence`': () => logEvidence(model, best, options),
    'its `posteriorPredictive`': () => posteriorPredictive(model, run, options),
    'its `loo`': () => loo(model, run, options),
    '1,000 `logProbAndGradient`': repeat(() => model.logProbAndGradient(point)),
    '1,000 `leapfrog`': repeat(() => nuts.leapfrog(point, point, 0.1, model)),
    '1,000 `Chain.step`': repeat(() => chain.step()),
    '`NUTS.sample` of a plain model in 10 dimensions': () => nuts.sample(plain, { x: Array(10 * scale).fill(0.1) }),
    '`summary` of 10 × 4,000 draws': () => summary(wide),
    '`toCSV` of them': () => toCSV(wide),
    '`readOIFITS` of 1,650 points': () => readOIFITS(file),
    '`chi2` of them': () => chi2(binary, data),
  };
}

/** `[cold, warm, warm at ten times the size]` by name. */
export async function timeInterfaces() {
  const table = {};
  for (const [name, work] of Object.entries(await jobsAt(1))) table[name] = await coldAndWarm(work);
  for (const [name, work] of Object.entries(await jobsAt(10))) table[name].push((await coldAndWarm(work))[1]);
  return table;
}

/** Microseconds for each leapfrog step of long trajectories, on a density that costs next to nothing. */
export async function samplerOverhead() {
  const model = new Model().addVariable('x', new Flat(), { shape: 10 }).residuals('r', 'x');
  const nuts = new NUTS({ stepSize: 0.1, mass: 'identity', seed: 1 });
  let gradients;
  const [, milliseconds] = await coldAndWarm(() => {
    gradients = nuts.sample(model, {}, 5000, 0).nGradients;
  });
  return (1000 * milliseconds) / gradients;
}

/** Milliseconds: the longest that the calling thread is held while a large model samples, and how long cancelling takes. */
export async function responsiveness(description) {
  const model = Model.fromJSON(description);
  let [last, longest] = [performance.now(), 0];
  const timer = setInterval(() => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  }, 1);
  await sample(model, { seed: 1, chains: 2, nWarmup: 200 });
  await new Promise((resolve) => setTimeout(resolve, 10));
  clearInterval(timer);
  const cancelling = [];
  for (const workers of [0, 2]) {
    const began = performance.now();
    await sample(model, { workers, signal: AbortSignal.timeout(300) }).catch(() => {});
    cancelling.push(performance.now() - began - 300);
  }
  return { longest, cancelling: Math.max(...cancelling) };
}
