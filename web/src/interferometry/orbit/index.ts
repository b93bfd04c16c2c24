export { fitOrbit, type OrbitFit, type OrbitFitOptions, type OrbitMode } from './fit.js';
export {
  type CartesianPositions,
  type PolarPositions,
  type Positions,
  type Star,
  skyOffsets,
  type Velocities,
  type VelocitySeries,
} from './measurements.js';
export {
  observePositions,
  observeVelocities,
  type PerInstrument,
  type PositionOptions,
  type VelocityOptions,
} from './observe.js';
export { KeplerOrbit, OrbitalBinary, type OrbitParameters, orientationPriors } from './orbit.js';
export { type Amplitudes, type OrbitPrediction, orbitDraws, predictOrbit } from './predict.js';
export type { OrbitData, OrbitPriors } from './problem.js';
export { readPositions, readVelocities, type TableOptions } from './read.js';
