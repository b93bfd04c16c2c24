// The page shows these functions as they are.
import {
  type AsyncOptions,
  type GaussNewtonMass,
  gaussNewtonMass,
  LogUniform,
  type Mass,
  Model,
  massFromPrecision,
  massMatrix,
  Normal,
  NUTS,
  sample,
  Uniform,
} from 'cobnut';
import { BinaryModelCartesian, sceneModel, simulate, UniformDisk, vltiOIData } from 'cobnut/interferometry';

/** Eight noiseless readings of a decay, from time `first` on. The log amplitude is x and the rate is y. */
export function decay(first: number, error: number, useCurvature: boolean) {
  const time = Array.from({ length: 8 }, (_, i) => first + i / 7);
  const model = new Model({ data: { time, signal: time.map((t) => Math.exp(-t)), error } });
  model.addVariable('x', new Normal(0, 1)).addVariable('y', new Normal(1, 1));
  model.observe('signal', new Normal('exp(x - y * time)', 'error'));
  const peak = { x: 0, y: 1 };
  const mass = gaussNewtonMass(model, peak);
  const nuts = new NUTS({ mass: useCurvature ? mass : 'identity', targetAcceptance: 0.8, seed: 1 });
  return { mass, run: nuts.sample(model, peak, 1000, 100) };
}

/** A resolved star with a companion, in data whose true errors are `excess` times the quoted ones. */
export function binary(excess: number) {
  const truth = { dra: 8, ddec: -5, flux: 0.05, 'primary.diam': 3 };
  const star = new BinaryModelCartesian({ dra: 8, ddec: -5, flux: 0.05, primary: new UniformDisk({ diam: 3 }) });
  const data = simulate(star, vltiOIData({ hourAngles: [-2, 0, 2] }), { seed: 1, noiseScale: excess });
  const unknown = new BinaryModelCartesian({
    dra: new Uniform(-50, 50),
    ddec: new Uniform(-50, 50),
    flux: new LogUniform(1e-4, 1),
    primary: new UniformDisk({ diam: new Uniform(0, 10) }),
  });
  const noise = { vis_scale: new LogUniform(0.1, 10), phi_scale: new LogUniform(0.1, 10) };
  const init = { ...truth, 'noise.vis_scale': excess, 'noise.phi_scale': excess };
  return { data, init, model: sceneModel(unknown, data, { noise }) };
}

/** The same matrix with unit mass for the error scales, as if they had been forgotten. */
export function withoutErrorTerms(mass: GaussNewtonMass) {
  const isScale = mass.names.map((name) => name.startsWith('noise.'));
  const rows = massMatrix(mass) as number[][];
  return massFromPrecision(rows.map((row, i) => row.map((F, j) => (isScale[i] || isScale[j] ? Number(i === j) : F))));
}

/** A row of 300 pixels, of which only 24 blurred averages are measured. */
export function blurredRow(error: number) {
  const blur = Array.from({ length: 24 }, (_, j) =>
    Array.from({ length: 300 }, (_, i) => Math.exp(-0.5 * ((i / 12.5 - j - 0.5) / 1.2) ** 2) / 5),
  );
  const model = new Model({ data: { blur, seen: Array(24).fill(0), error } });
  model.addVariable('pixels', new Normal(0, 1), { shape: 300 });
  model.observe('seen', new Normal('blur @ pixels', 'error'));
  return { model, mass: gaussNewtonMass(model, { pixels: Array(300).fill(0) }, { form: 'lowRank' }) };
}

/** A mass is plain data, so directions can be dropped from it. The stiffest have the least inverse mass. */
export function truncated({ dimension, inverse }: Mass, rank: number): Mass {
  const kept = [...inverse.eigenvalues.keys()]
    .sort((a, b) => inverse.eigenvalues[a] - inverse.eigenvalues[b])
    .slice(0, rank);
  const eigenvalues = Float64Array.from(kept, (k) => inverse.eigenvalues[k]);
  const matrix = Float64Array.from(
    kept.flatMap((k) => [...inverse.matrix.subarray(k * dimension, (k + 1) * dimension)]),
  );
  return { form: 'lowRank', dimension, rank: kept.length, inverse: { ...inverse, eigenvalues, matrix } };
}

export function drawRow(model: Model, mass: Mass, options: AsyncOptions) {
  return sample(model, { mass, chains: 1, nWarmup: 100, nSamples: 100, seed: 1, ...options });
}

/** Two posteriors that no single curvature describes. */
export function awkward(kind: string, error: number) {
  const model = new Model({ data: { error } });
  model.addVariable('x', new Normal(0, 1.5)).addVariable('y', new Normal(0, 1.5));
  model.residuals('r', kind === 'peaks' ? '[(x^2 - 1) / error, y / 0.4]' : '(sqrt(x^2 + y^2) - 1) / error');
  const peak = { x: 1, y: 0 };
  const mass = gaussNewtonMass(model, peak);
  return {
    mass,
    run: new NUTS({ mass, targetAcceptance: 0.8, maxTreeDepth: 6, seed: 1 }).sample(model, peak, 1000, 100),
  };
}
