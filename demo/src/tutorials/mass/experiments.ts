// The page shows these functions as they are.
import {
  type AsyncOptions,
  Chain,
  HalfNormal,
  LogNormal,
  LogUniform,
  type Mass,
  type MassOption,
  Model,
  MultivariateNormal,
  massFromCovariance,
  Normal,
  NUTS,
  priorPredictive,
  sample,
  Uniform,
} from 'cobnut';

/** A Gaussian target, and three mass matrices to try on it. */
export function gaussian(sx: number, sy: number, rho: number) {
  const covariance = [
    [sx * sx, rho * sx * sy],
    [rho * sx * sy, sy * sy],
  ];
  const model = new Model().addVariable('q', new MultivariateNormal([0, 0], { covariance }));
  const masses = {
    identity: massFromCovariance([1, 1]),
    diagonal: massFromCovariance([sx * sx, sy * sy]),
    dense: massFromCovariance(covariance),
  };
  return { model, covariance, masses };
}

/** The square roots of the eigenvalues of M⁻¹Σ⁻¹, which is the inverse of ΣM. */
export function frequencies([[a, b], [, c]]: number[][], [[p, q], [, r]]: number[][]) {
  const half = (a * p + 2 * b * q + c * r) / 2;
  const spread = Math.sqrt(Math.max(0, half ** 2 - (a * c - b * b) * (p * r - q * q)));
  return [(half + spread) ** -0.5, (half - spread) ** -0.5];
}

/** The mass stays fixed, and the warm-up tunes only the step size. */
export function drawWith(model: Model, mass: Mass, nSamples: number) {
  return new NUTS({ mass, seed: 1 }).sample(model, { q: [0, 0] }, { nSamples, nWarmup: 80 });
}

/** The longest of a few trajectories, with a step short enough to look smooth. */
export function trajectory(model: Model, mass: Mass, q: number[], stepSize: number) {
  const chain = new Chain(model, { init: { q }, mass, stepSize, nWarmup: 0, maxTreeDepth: 7, seed: 5 });
  const transitions = Array.from({ length: 4 }, () => chain.step());
  chain.dispose();
  return transitions.reduce((longest, next) => (next.nSteps > longest.nSteps ? next : longest));
}

/** One oral dose of 100 mg. Each subject has a clearance and a volume, which are correlated. */
export function pharmacokinetics(data: Record<string, number | number[]>, centred: boolean) {
  const model = new Model({ data });
  const priors = {
    CL: new LogNormal(Math.log(5), 1),
    V: new LogNormal(Math.log(20), 1),
    ka: new LogUniform(0.8, 5), // Faster than elimination; swapping the two rates would give a second peak.
    omegaCL: new HalfNormal(0.5),
    omegaV: new HalfNormal(0.5),
    rho: new Uniform(-1, 1),
    sigma: new HalfNormal(0.5),
  };
  for (const [name, prior] of Object.entries(priors)) if (!(name in data)) model.addVariable(name, prior);
  const shape = 'nSubjects';
  if (centred) {
    model.addVariable('logCL', new Normal('log(CL)', 'omegaCL'), { shape });
    const expected = 'log(V) + rho * omegaV * (logCL - log(CL)) / omegaCL';
    model.addVariable('logV', new Normal(expected, 'omegaV * sqrt(1 - rho^2)'), { shape });
  } else {
    model.addVariable('z1', new Normal(0, 1), { shape }).addVariable('z2', new Normal(0, 1), { shape });
    model.deterministic('logCL', 'log(CL) + omegaCL * z1');
    model.deterministic('logV', 'log(V) + omegaV * (rho * z1 + sqrt(1 - rho^2) * z2)');
  }
  model.deterministic('ke', 'exp(logCL - logV)[subject]', { record: false });
  const curve = '100 * exp(-logV)[subject] * ka * time * exp(-ka * time) * exprel((ka - ke) * time)';
  return model.observe('concentration', new LogNormal(`log(${curve})`, 'sigma'));
}

/** A study of twelve subjects, drawn from the model with its population parameters fixed. */
export async function simulateStudy(times: number[], sigma: number) {
  const nSubjects = 12;
  const subject = Array.from({ length: nSubjects * times.length }, (_, i) => Math.floor(i / times.length));
  const design = { nSubjects, subject, time: subject.map((_, i) => times[i % times.length]) };
  const truth = { CL: 5, V: 20, ka: 1.5, omegaCL: 0.3, omegaV: 0.25, rho: 0.5, sigma };
  const model = pharmacokinetics({ ...design, ...truth, concentration: subject.map(() => 1) }, false);
  const { samples } = await priorPredictive(model, { nSamples: 1, seed: 2 });
  return { ...design, concentration: samples.concentration[0] as number[] };
}

/** A form that is given by name is estimated during warm-up. */
export function drawStudy(model: Model, mass: MassOption, options: AsyncOptions) {
  return sample(model, { mass, chains: 2, nSamples: 500, maxTreeDepth: 8, targetAcceptance: 0.8, seed: 1, ...options });
}

/** Neal's funnel: y is the logarithm of the variance of x. */
export function funnel(depth: number, centred: boolean, mass: MassOption) {
  const model = new Model().addVariable('y', new Normal(0, depth));
  if (centred) model.addVariable('x', new Normal(0, 'exp(y / 2)'));
  else model.addVariable('z', new Normal(0, 1)).deterministic('x', 'exp(y / 2) * z');
  return new NUTS({ mass, targetAcceptance: 0.8, seed: 1 }).sample(model, { y: 0 }, 1000, 150);
}
