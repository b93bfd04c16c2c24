export type { DrawsOptions } from './columns.js';
export { type CornerOptions, cornerPlot } from './corner.js';
export { type FigureOptions, toSVG } from './figure.js';
export { type Coverage, type DataOptions, dataPlot, type Measurements, uvPlot } from './observations.js';
export {
  type OrbitOptions,
  orbitPlot,
  type PlottedPositions,
  type PlottedVelocities,
  positionResidualPlot,
  type VelocityPlotOptions,
  velocityPlot,
} from './orbit.js';
export {
  contrastPlot,
  type Limits,
  type Pixels,
  type SkyImageOptions,
  type SkyPicture,
  searchMapPlot,
  skyImagePlot,
} from './sky.js';
export { elboPlot, type HasLosses, tracePlot } from './trace.js';
