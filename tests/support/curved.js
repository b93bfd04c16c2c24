// Posteriors that try variational guides. The moments and ln Z of the curved ones are by quadrature.
import { LogUniform, Model, Normal, Uniform } from 'cobnut';
import { randomStream } from './statistics.js';

function withResiduals(priors, residuals) {
  const model = new Model();
  for (const [name, prior] of Object.entries(priors)) model.addVariable(name, prior);
  model.residuals('r', residuals);
  return model;
}

const box = () => new Uniform(-10, 10);
const decades = () => new LogUniform(0.01, 100);
const BANANA = { start: { x: 0, y: 0 }, logZ: -5.358, sd: { x: 1, y: 0.768 } };

export const CURVED = {
  banana: { ...BANANA, model: () => withResiduals({ x: box(), y: box() }, '[x, (y - x^2 / 2) / 0.3]') },
  ridge: {
    model: () => withResiduals({ a: decades(), b: decades() }, '[(a * b - 1) / 0.05, log(a) / 1.5]'),
    start: { a: 1, b: 1 },
    logZ: -5.193,
    sd: { a: 6.22, b: 6.22 },
  },
  'bounded scale': {
    model: () =>
      withResiduals(
        { s: new LogUniform(1e-3, 1), m: new Uniform(-1, 1) },
        '[(s - 0.03) / 0.03, (m + 3 * s - 0.3) / 0.1]',
      ),
    start: { s: 0.03, m: 0.2 },
    logZ: -2.801,
    sd: { s: 0.0195, m: 0.116 },
  },
};

/** Given y, x has two modes, so this order is the hard one for an autoregressive flow. */
export const SWAPPED_BANANA = {
  ...BANANA,
  model: () => withResiduals({ y: box(), x: box() }, '[x, (y - x^2 / 2) / 0.3]'),
};

/**
 * x = scale ⊙ u with u ~ N(0, I), measured along `rank` orthonormal directions with errors from 0.3 to 0.003.
 * It comes as a `model` and as a `plain` one. `along(x)` gives each direction's z-score in the exact posterior.
 */
export function informedGaussian(size, rank) {
  const dot = (a, b) => {
    let sum = 0;
    for (let i = 0; i < size; i++) sum += a[i] * b[i];
    return sum;
  };
  const random = randomStream(1);
  const scale = random.normals(size).map(Math.exp);
  const cosine = (k) => scale.map((_, i) => Math.sqrt(2 / size) * Math.cos((Math.PI * (k + 1) * (i + 0.5)) / size));
  const A = Array.from({ length: rank }, (_, k) => cosine(k).map((entry, i) => entry / scale[i]));
  const sigma = A.map((_, k) => 0.3 * 0.01 ** (k / rank));
  const y = random.normals(rank);
  const model = new Model({ data: { A, scale, sigma, y } });
  model.addVariable('x', new Normal(0, 'scale'), { shape: size });
  model.observe('y', new Normal('A @ x', 'sigma'));

  const logNormal = (z, width) => -0.5 * z * z - Math.log(width * Math.sqrt(2 * Math.PI));
  const constant = [...scale, ...sigma].reduce((sum, width) => sum + logNormal(0, width), 0);
  const logProbAndGradient = ({ x }) => {
    const gradient = x.map((entry, i) => -entry / scale[i] ** 2);
    let logProb = constant + dot(x, gradient) / 2;
    A.forEach((row, k) => {
      const z = (y[k] - dot(row, x)) / sigma[k];
      logProb -= (z * z) / 2;
      for (let i = 0; i < size; i++) gradient[i] += (row[i] * z) / sigma[k];
    });
    return { logProb, gradients: { x: gradient } };
  };
  const total = sigma.map((error) => Math.hypot(1, error));
  return {
    model,
    plain: { logProbAndGradient },
    start: { x: scale.map(() => 0) },
    scale,
    logZ: y.reduce((sum, value, k) => sum + logNormal(value / total[k], total[k]), 0),
    along: (x) => A.map((row, k) => ((dot(row, x) - y[k] / total[k] ** 2) * total[k]) / sigma[k]),
  };
}
