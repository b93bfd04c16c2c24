// The default guide beside virgil's. cobnut's time is a whole call: the start, the learning and 2000 weighed draws.
import { fit, Model, Uniform, variational } from 'cobnut';
import { CURVED, informedGaussian } from '../../support/curved.js';
import { NRM_START, nrmBinary } from '../../support/models.js';
import { sd } from '../../support/statistics.js';
import { median, peer, row, seconds } from '../harness.js';

const binary = nrmBinary();
const tenBananas = new Model()
  .addVariable('x', new Uniform(-10, 10), { shape: 10 })
  .addVariable('y', new Uniform(-10, 10), { shape: 10 })
  .residuals('along', 'x')
  .residuals('across', '(y - x^2 / 2) / 0.3');
const problems = {
  ...CURVED,
  binary: { model: () => binary, start: await fit(binary, { init: NRM_START, workers: 0 }) },
  'ten bananas': { model: () => tenBananas },
};
const virgil = peer('variational', [...Object.keys(CURVED), 'binary']);

for (const [name, problem] of Object.entries(problems)) {
  const model = problem.model();
  const run = (seed, nSamples) => variational(model, { start: problem.start, seed, nSamples, workers: 0 });
  if (name === 'banana') await seconds(run, 20); // Until the engine has optimised the WebAssembly.
  const milliseconds = 1000 * (await seconds(run, 9));
  const other = virgil?.[name];
  row(name, milliseconds, 'ms', {
    'virgil, its steps alone': other && 1000 * other.steps,
    'with compilation': other && 1000 * other.call,
  });
  if (!problem.sd) continue;
  const error = (width) =>
    100 * Math.max(...Object.entries(problem.sd).map(([k, exact]) => Math.abs(width(k) / exact - 1)));
  const errors = [];
  for (let seed = 0; seed < 9; seed++) {
    const { samples } = await run(seed, 2000);
    errors.push(error((site) => sd(samples[site])));
  }
  row(`${name}, error of the worse width from 2000 draws`, median(errors), '%', {
    virgil: other && error((site) => other.sd[site]),
  });
}

for (const size of [5000, 50_000]) {
  const { model, start } = informedGaussian(size, 30);
  const run = (seed) => variational(model, { start, guide: 'lowRank', nSamples: 100, seed, workers: 0 });
  row(`'lowRank', a Gaussian of ${size} coordinates`, await seconds(run, 1), 's');
}
