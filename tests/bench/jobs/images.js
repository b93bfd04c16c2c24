// The posterior of a Gaussian-field image of a ring, given 588 AMI modes; and a reconstruction with no options.
import { fit, gaussNewtonMass, sample } from 'cobnut';
import { fitImage, readOIFITS } from 'cobnut/interferometry';
import { hasShared, sharedBytes } from '../../support/files.js';
import { amiRing } from '../../support/images.js';
import { peer, row, timed } from '../harness.js';

const ring = amiRing();
let peakBytes = 0;
function noteMemory() {
  // WebAssembly's memory counts as external.
  const { heapTotal, external } = process.memoryUsage();
  peakBytes = Math.max(peakBytes, heapTotal + external);
}
const shared = { workers: 0, onProgress: noteMemory };

const { seconds: preparing, result } = await timed(async () => {
  const model = ring.model();
  const best = await fit(model, shared);
  return { model, init: best, mass: gaussNewtonMass(model, best) };
});
const draw = ({ model, ...start }, options) =>
  timed(() => sample(model, { ...start, chains: 1, seed: 1, ...shared, ...options }));
const whole = await draw(result, { nWarmup: 300, nSamples: 300 });
noteMemory();
const megabytes = peakBytes / 1e6;

/** Over a few draws at a fixed step size. */
async function stepMilliseconds(start, nSamples, dtype) {
  const options = { nWarmup: 0, stepSize: 0.08, keep: ['env.flux'], dtype };
  await draw(start, { ...options, nSamples: 1, maxTreeDepth: 2 });
  const { seconds, result: run } = await draw(start, { ...options, nSamples });
  return (1000 * seconds) / run.nGradients;
}

const { u, v, wavel, operator, values, errors } = ring.data;
const virgil = peer('images', {
  data: { u, v, wavel, operator, values, errors },
  image: ring.image,
  field: ring.field,
  draws: 8,
});
if (virgil && Math.abs(virgil.flux / result.init.values['env.flux'] - 1) > 0.01)
  throw new Error('virgil found another fit');
const steps = whole.result.nGradients;
row('62² pixels: fit and mass', preparing, 's', { virgil: virgil?.preparing });
row('62² pixels: a leapfrog step', (1000 * whole.seconds) / steps, 'ms', { virgil: virgil && 1000 * virgil.step });
row("62² pixels: fit, mass and 300 + 300 draws (virgil's step is timed on 8 draws)", preparing + whole.seconds, 's', {
  virgil: virgil && virgil.preparing + steps * virgil.step,
});
row('62² pixels: peak WebAssembly and JavaScript heaps', megabytes, 'MB');
row(
  "62² pixels: a leapfrog step with dtype 'float32'",
  await stepMilliseconds({ ...result, init: result.init.values }, 40, 'float32'),
  'ms',
);

for (const [npix, draws] of [
  [128, 12],
  [256, 4],
]) {
  const model = ring.model(npix);
  const { values: init } = await fit(model, { tolerance: 0.5, workers: 0 });
  const mass = gaussNewtonMass(model, init);
  row(
    `${npix}² pixels: a leapfrog step (${mass.form}, rank ${mass.rank})`,
    await stepMilliseconds({ model, init, mass }, draws),
    'ms',
  );
}

if (hasShared) {
  const data = readOIFITS(sharedBytes('data/oifits/contest2004_1.oifits'));
  row(
    'fitImage on the 2004 contest, with no options',
    (await timed(() => fitImage(data, { seed: 1, workers: 0 }))).seconds,
    's',
  );
}
