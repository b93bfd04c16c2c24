export { type Beam, beam } from './beam.js';
export { type FITSImageOptions, type SkyImage, writeFITSImage } from './fits.js';
export { type FieldParameters, GaussianField, PixelImage, type PixelParameters } from './pixels.js';
export { fitImage, type ImageFit, type ImageOptions, type ImageProgress } from './reconstruct.js';
export { Centroid, MaxEntropy, Regularizer, TSV, TV } from './regularizers.js';
export { type RenderOptions, render } from './render.js';
