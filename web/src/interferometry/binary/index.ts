export { type BinaryFit, type BinaryMode, type BinaryOptions, fitBinary } from './fit.js';
export { type ContrastLimits, contrastLimits, type LimitOptions } from './limits.js';
export { type BinaryPriors, binarySource } from './model.js';
export {
  type BinarySearch,
  type Candidate,
  type Companion,
  type SearchOptions,
  type SkyMap,
  searchBinary,
} from './search.js';
