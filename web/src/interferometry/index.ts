export * from './binary/index.js';
export { type AMIOptions, amiOIData, type NRMOptions, nrmOIData, type VLTIOptions, vltiOIData } from './coverage.js';
export { type LoadReport, type ModeArrays, type OIArrays, OIData, splitByEpoch, type Tally } from './data.js';
export type { ErrorModel, Noise } from './errors.js';
export { chi2, logLikelihood, type Prediction, predict, type SimulateOptions, simulate } from './evaluate.js';
export type { Bytes } from './files.js';
export * from './image/index.js';
export { inspectOIFITS, type ReadOptions, readOIFITS, writeOIFITS } from './oifits.js';
export * from './orbit/index.js';
export type { Parameter } from './parameters.js';
export { type SceneOptions, sceneModel } from './scene.js';
export {
  BinaryModelAngular,
  BinaryModelCartesian,
  BlackBody,
  EllipticalGaussian,
  type Flux,
  GaussianDisk,
  LimbDarkenedDisk,
  ModulatedGaussianRim,
  type Placement,
  PointSource,
  PowerLaw,
  Resolved,
  Source,
  System,
  UniformDisk,
} from './sources.js';
