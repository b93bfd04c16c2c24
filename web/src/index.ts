export type { Numbers, Site, Values, ValuesInput } from './core/arrays.js';
export { InputError, type Warning } from './core/errors.js';
export { coreInfo } from './core/wasm.js';
export { type Fit, type FitOptions, fit } from './fitting/fit.js';
export { type DrawOptions, type Evidence, laplaceCov, laplaceSamples, logEvidence } from './fitting/laplace.js';
export {
  type GaussNewtonMass,
  gaussNewtonMass,
  inverseMassMatrix,
  type Mass,
  type MassForm,
  massFromCovariance,
  massFromPrecision,
  massMatrix,
} from './fitting/mass.js';
export type { Argument, ModelJSON } from './model/description.js';
export {
  AngleVector,
  type AngleVectorOptions,
  Bernoulli,
  Beta,
  Binomial,
  Categorical,
  Cauchy,
  Dirichlet,
  Distribution,
  Exponential,
  Flat,
  Gamma,
  HalfCauchy,
  HalfNormal,
  InverseGamma,
  IsotropicInclination,
  LKJCholesky,
  LogNormal,
  LogUniform,
  Mixture,
  MultivariateNormal,
  NegativeBinomial,
  Normal,
  Poisson,
  StudentT,
  Uniform,
  VonMises,
} from './model/distributions.js';
export { type Bounds, Model, type ModelOptions, type RecurrenceOptions, type VariableOptions } from './model/model.js';
export type { AnyModel, PlainModel, Precision } from './model/target.js';
export { toCSV } from './results/csv.js';
export type { HasDraws, Samples, Trace } from './results/draws.js';
export { type Loo, loo, posteriorPredictive, priorPredictive } from './results/predictive.js';
export { type Chains, ess, rhat, type SummaryRow, summary } from './results/summary.js';
export { Chain, type ChainOptions, type TrajectoryPoint, type Transition } from './sampling/chain.js';
export { NUTS, type NUTSOptions, type NUTSSampleOptions, type Tree } from './sampling/nuts.js';
export type { Adaptation, Batch, Run, Stats } from './sampling/run.js';
export { type SampleOptions, sample } from './sampling/sample.js';
export type { DrawStats, MassOption } from './sampling/settings.js';
export * from './variational/index.js';
export type { AsyncOptions, Progress } from './workers/jobs.js';
export { useWorkers } from './workers/pool.js';
