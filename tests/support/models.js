// Models that tests and benchmarks share.

import assert from 'node:assert';
import {
  Beta,
  Flat,
  Gamma,
  HalfCauchy,
  HalfNormal,
  LKJCholesky,
  LogUniform,
  Mixture,
  Model,
  Normal,
  Poisson,
  summary,
  Uniform,
} from 'cobnut';
import { BinaryModelCartesian, OIData, readOIFITS, sceneModel, UniformDisk } from 'cobnut/interferometry';
import { csvParse } from 'd3-dsv';
import { fixture, sharedBytes, sharedJSON, sharedText } from './files.js';
import { randomStream, Z_LIMIT } from './statistics.js';

/** Rubin (1981). */
export const SCHOOLS = { y: [28, 8, -3, 7, -1, 1, 18, 12], sigma: [15, 10, 16, 11, 9, 11, 10, 18] };

export const eightSchools = ({ y, sigma } = SCHOOLS) =>
  new Model({ data: { y, sigma } })
    .addVariable('mu', new Normal(0, 5))
    .addVariable('tau', new HalfCauchy(5))
    .addVariable('z', new Normal(0, 1), { shape: 8 })
    .deterministic('theta', 'mu + tau * z')
    .observe('y', new Normal('theta', 'sigma'));

/** By their names in posteriordb, written as a user would from the description of each. */
export const POSTERIORS = {
  eight_schools_noncentered: eightSchools,
  kidscore_interaction: (data) =>
    new Model({ data })
      .addVariable('beta', new Flat(), { shape: 4 })
      .addVariable('sigma', new HalfCauchy(2.5))
      .observe(
        'kid_score',
        new Normal('beta[0] + beta[1] * mom_hs + beta[2] * mom_iq + beta[3] * mom_hs * mom_iq', 'sigma'),
      ),
  sblrc: (data) =>
    new Model({ data })
      .addVariable('beta', new Normal(0, 10), { shape: 'D' })
      .addVariable('sigma', new HalfNormal(10))
      .observe('y', new Normal('X @ beta', 'sigma')),
  arK: ({ K, y }) =>
    new Model({ data: { y: y.slice(K), lags: y.slice(K).map((_, t) => y.slice(t, t + K).reverse()) } })
      .addVariable('alpha', new Normal(0, 10))
      .addVariable('beta', new Normal(0, 10), { shape: K })
      .addVariable('sigma', new HalfCauchy(2.5))
      .observe('y', new Normal('alpha + lags @ beta', 'sigma')),
  garch11: (data) =>
    new Model({ data })
      .addVariable('mu', new Flat())
      .addVariable('alpha0', new Flat(), { lower: 0 })
      .addVariable('alpha1', new Flat(), { lower: 0, upper: 1 })
      .addVariable('beta1', new Flat(), { lower: 0, upper: '1 - alpha1' })
      .recurrence('v', {
        length: 'T',
        init: ['sigma1^2'],
        step: 'alpha0 + alpha1 * (y[t - 1] - mu)^2 + beta1 * v[t - 1]',
      })
      .observe('y', new Normal('mu', 'sqrt(v)')),
  low_dim_gauss_mix: (data) =>
    new Model({ data })
      .addVariable('mu', new Normal(0, 2), { shape: 2, ordered: true })
      .addVariable('sigma', new HalfNormal(2), { shape: 2 })
      .addVariable('theta', new Beta(5, 5))
      .observe(
        'y',
        new Mixture(['theta', '1 - theta'], [new Normal('mu[0]', 'sigma[0]'), new Normal('mu[1]', 'sigma[1]')]),
      ),
  nes2000: (data) =>
    new Model({ data })
      .addVariable('beta', new Flat(), { shape: 9 })
      .addVariable('sigma', new Flat(), { lower: 0 })
      .observe(
        'partyid7',
        new Normal(
          `beta[0] + beta[1] * real_ideo + beta[2] * race_adj + beta[3] * (age_discrete == 2) + beta[4] * (age_discrete == 3)
           + beta[5] * (age_discrete == 4) + beta[6] * educ1 + beta[7] * gender + beta[8] * income`,
          'sigma',
        ),
      ),
  gp_pois_regr: (data) =>
    new Model({ data })
      .addVariable('rho', new Gamma(25, 4))
      .addVariable('alpha', new HalfNormal(2))
      .addVariable('z', new Normal(0, 1), { shape: 'N' })
      .deterministic('f', 'cholesky(alpha^2 * exp(-(x[:, None] - x)^2 / (2 * rho^2)) + 1e-10 * eye(N)) @ z')
      .observe('k', new Poisson({ log: 'f' })),
};

export function posterior(name) {
  const data = sharedJSON(`data/posteriordb/${name}/data.json`);
  const { parameters, n_draws: nDraws } = sharedJSON(`data/posteriordb/${name}/reference.json`);
  const fromZero = Object.entries(parameters).map(([key, value]) => [
    key.replace(/\[(\d+)\]/, (_, i) => `[${i - 1}]`),
    value,
  ]);
  return { data, model: POSTERIORS[name](data), reference: Object.fromEntries(fromZero), nDraws };
}

export function varyingInterceptData(groups = 1000, rows = 20 * groups) {
  const { uniform, normal, normals } = randomStream(1);
  const intercepts = normals(groups).map((z) => 1 + 0.7 * z);
  const group = Array.from({ length: rows }, () => Math.floor(groups * uniform()));
  const x = normals(rows);
  return { groups, group, x, y: group.map((g, i) => intercepts[g] + 0.5 * x[i] + normal()) };
}

export const varyingIntercept = (data) =>
  new Model({ data })
    .addVariable('mu', new Normal(0, 5))
    .addVariable('tau', new HalfNormal(2))
    .addVariable('alpha', new Normal('mu', 'tau'), { shape: 'groups' })
    .addVariable('beta', new Normal(0, 5))
    .addVariable('sigma', new HalfNormal(2))
    .observe('y', new Normal('alpha[group] + beta * x', 'sigma'));

export function theophyllineData() {
  const rows = csvParse(sharedText('data/pk/theoph.csv'));
  const numbers = (name) => rows.map((row) => Number(row[name]));
  return {
    subject: numbers('Subject').map((s) => s - 1),
    dose: numbers('Dose'),
    time: numbers('Time'),
    conc: numbers('conc'),
  };
}

/** One compartment with first-order absorption, and correlated random effects on ln ka, ln CL and ln V. */
export const theophylline = (data) =>
  new Model({ data })
    .addVariable('mu', new Normal([0.4, -3.2, -0.8], 0.5))
    .addVariable('omega', new HalfNormal(1), { shape: 3 })
    .addVariable('L', new LKJCholesky(3, 2))
    .addVariable('z', new Normal(0, 1), { shape: [12, 3] })
    .addVariable('sigma', new HalfNormal(1))
    .deterministic('theta', 'exp(mu + omega * (z @ transpose(L)))', { record: false })
    .deterministic('ka', 'theta[subject, 0]', { record: false })
    .deterministic('V', 'theta[subject, 2]', { record: false })
    .deterministic('ke', 'theta[subject, 1] / V', { record: false })
    .observe('conc', new Normal('dose * ka / (V * (ka - ke)) * (exp(-ke * time) - exp(-ka * time))', 'sigma'));

export const NRM = fixture('nrm-binary.json');
export const NRM_START = { dra: 110, ddec: -70, flux: 0.01 };
export const ERROR_SCALES = { vis_scale: new LogUniform(0.1, 10), phi_scale: new LogUniform(0.1, 10) };

export const freeBinary = (field = 400, shapes = {}) =>
  new BinaryModelCartesian({
    dra: new Uniform(-field, field),
    ddec: new Uniform(-field, field),
    flux: new LogUniform(1e-4, 1),
    ...shapes,
  });

export const nrmBinary = (options) => sceneModel(freeBinary(), new OIData(NRM.data), options);

export const axCirData = () => readOIFITS(sharedBytes('data/oifits/pionier_axcir.oifits'));
export const axCir = (data = axCirData()) =>
  sceneModel(freeBinary(50, { primary: new UniformDisk({ diam: new Uniform(0, 3) }) }), data, { noise: ERROR_SCALES });
export const AX_CIR_START = {
  dra: 6.23,
  ddec: -28.51,
  flux: 0.009,
  'primary.diam': 0.82,
  'noise.vis_scale': 1,
  'noise.phi_scale': 1,
};

/** From 20,000 draws by numpyro. The figures are rounded to `digit`. */
const AX_CIR_POSTERIOR = {
  dra: { mean: 6.3, sd: 0.07, digit: 1e-3 },
  ddec: { mean: -28.55, sd: 0.085, digit: 1e-3 },
  flux: { mean: 0.00909, sd: 0.0004, digit: 1e-5 },
  'primary.diam': { mean: 0.8204, sd: 0.0074, digit: 1e-4 },
  'noise.vis_scale': { mean: 0.787, sd: 0.019, digit: 1e-3 },
  'noise.phi_scale': { mean: 0.917, sd: 0.031, digit: 1e-3 },
};

export function expectAxCirPosterior(run) {
  for (const row of summary(run)) {
    const { mean, sd, digit } = AX_CIR_POSTERIOR[row.name];
    // The reference's effective size is not known, so it is taken as half of its draws.
    const error = (size) => Z_LIMIT * sd * Math.sqrt(1 / size + 1 / 10_000) + digit / 2;
    assert(Math.abs(row.mean - mean) < error(row.essBulk), `the mean of ${row.name} is ${row.mean}`);
    assert(Math.abs(row.sd - sd) < error(row.essTail), `the sd of ${row.name} is ${row.sd}`);
  }
}

export const hierarchicalData = () => ({ varying_intercept: varyingInterceptData(), theophylline: theophyllineData() });
