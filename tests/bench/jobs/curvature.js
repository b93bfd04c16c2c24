// A binary's fit, Gauss–Newton mass and 500 + 2,000 draws, through the NUTS class.
import { execFileSync } from 'node:child_process';
import { fit, gaussNewtonMass, LogUniform, NUTS, summary } from 'cobnut';
import { BinaryModelCartesian, sceneModel, simulate, vltiOIData } from 'cobnut/interferometry';
import { hasShared, sharedPath } from '../../support/files.js';
import { AX_CIR_START, axCir, freeBinary, NRM, NRM_START, nrmBinary } from '../../support/models.js';
import { median, peer, row, timed } from '../harness.js';

const CASES = {
  'masking binary': { build: nrmBinary, start: NRM_START, data: NRM.data },
  ...(hasShared && {
    'AX Cir': { build: axCir, start: AX_CIR_START, path: sharedPath('data/oifits/pionier_axcir.oifits') },
  }),
};

async function job({ build, start }, seed) {
  const model = build();
  const best = await fit(model, { init: start, workers: 0 });
  const mass = gaussNewtonMass(model, best);
  const { seconds, result } = await timed(() => new NUTS({ mass, seed }).sample(model, best.values, 2000, 500));
  return { run: result, sampling: seconds };
}

// A first result is timed in a process of its own, from after the imports as for the peer.
const cold = process.env.COLD_CASE;
if (cold) {
  console.log((await timed(() => job(CASES[cold], 0))).seconds);
  process.exit();
}

for (const [name, given] of Object.entries(CASES)) {
  const env = { ...process.env, COLD_CASE: name };
  const first = median([1, 2, 3].map(() => Number(execFileSync(process.execPath, [process.argv[1]], { env }))));
  await job(given, 0);
  const runs = [];
  for (const seed of [1, 2, 3, 4, 5]) {
    const { seconds, result } = await timed(() => job(given, seed));
    const size = Math.min(...summary(result.run).map(({ essBulk }) => essBulk));
    runs.push({
      whole: size / seconds,
      sampling: size / result.sampling,
      step: result.sampling / result.run.nGradients,
    });
  }
  const ours = (key) => median(runs.map((run) => run[key]));
  const virgil = peer('curvature', given);
  row(`${name}: fit, mass and draws`, ours('whole'), 'ESS/s', { virgil: virgil?.whole });
  row(`${name}: the draws alone`, ours('sampling'), 'ESS/s', { virgil: virgil?.sampling });
  row(`${name}: a leapfrog step`, 1e6 * ours('step'), 'µs', { virgil: virgil && 1e6 * virgil.step });
  row(`${name}: the first result`, first, 's', { virgil: virgil?.first });
}

for (const frames of [10, 100]) {
  const truth = { dra: 6, ddec: -4, flux: 0.1 };
  const hourAngles = Array.from({ length: frames }, (_, i) => (6 * i) / frames - 3);
  const data = simulate(new BinaryModelCartesian(truth), vltiOIData({ hourAngles }), {
    seed: 1,
    gains: { telescope: 0.02 },
  });
  const model = sceneModel(freeBinary(20), data, { gains: { telescope: new LogUniform(1e-4, 0.3), baseline: 0.01 } });
  const best = await fit(model, { init: truth, workers: 0 });
  const { seconds, result } = await timed(() =>
    new NUTS({ mass: gaussNewtonMass(model, best), seed: 1 }).sample(model, best.values, 2000 / frames, 100),
  );
  row(
    `a step with marginalised gains, for each of ${frames} frames`,
    (1e6 * seconds) / result.nGradients / frames,
    'µs',
  );
}
