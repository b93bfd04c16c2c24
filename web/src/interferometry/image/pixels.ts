// Images as sources. Pixels are stored row by row, with row 0 North and column 0 East.
import { isArray, type Numbers } from '../../core/arrays.js';
import { either, listOf, positive, rule, whole } from '../../core/options.js';
import { Distribution, Normal } from '../../model/distributions.js';
import { type Binder, type Parameter, Parametric, parameter } from '../parameters.js';
import { type Placement, placementRules, Source } from '../sources.js';

export const LARGEST_IMAGE = 1024;
export const pixelsRule = rule('an array with an entry for each pixel', isArray);

export interface FieldParameters {
  /** The standard deviation of the log brightness; 1 by default. */
  sigma?: Parameter;
  /** The correlation length in mas; or one from North to South and one from East to West, before any rotation. */
  length: Parameter | readonly [Parameter, Parameter];
  /** The spectrum falls as (1 + length² k²)^−order; 2 by default. */
  order?: number;
  /** A template of brightness, about whose logarithm the field varies. */
  mean?: Numbers;
  /** Added to the template, as a share of its peak; 1e-3 by default. */
  meanFloor?: number;
  /** Fixed values for the latents, which are otherwise the standard normal site `<path>.latent`. */
  latent?: Numbers;
}

/** A smooth random log brightness for a `PixelImage`. */
export class GaussianField extends Parametric<FieldParameters> {
  constructor(parameters: FieldParameters) {
    super(
      'GaussianField',
      parameters,
      { length: either(parameter, listOf(parameter)) },
      { sigma: parameter, order: whole(1, 16), mean: pixelsRule, meanFloor: positive, latent: pixelsRule },
    );
  }
}

export interface PixelParameters extends Placement {
  /** The pixels along each side, and their size in mas. */
  npix: number;
  pixelScale: number;
  /** The position angle of the image's top, in degrees. */
  rotation?: Parameter;
  /** Pixels where this is 0 or false are dark. */
  support?: Numbers | readonly boolean[];
  /** Up to a constant. A distribution makes each pixel free, and a formula must give every pixel. */
  logBrightness?: Numbers | string | Distribution | GaussianField;
}

/** A square grid of points, whose brightness sums to 1. In a model it is recorded as `<path>.brightness`. */
export class PixelImage extends Source<PixelParameters> {
  constructor(parameters: PixelParameters) {
    const field = rule('a GaussianField', (value) => value instanceof GaussianField);
    super(
      'PixelImage',
      parameters,
      { npix: whole(1, LARGEST_IMAGE), pixelScale: positive },
      {
        rotation: parameter,
        support: pixelsRule,
        logBrightness: either(pixelsRule, field, parameter),
        ...placementRules,
      },
    );
  }

  /** @internal */
  override describe(binder: Binder, prefix: string): object {
    const { logBrightness: given, ...rest } = this.parameters;
    const path = `${prefix}logBrightness`;
    const each = { shape: [rest.npix, rest.npix] };
    let logBrightness = binder.bind(path, given, each);
    if (given instanceof GaussianField && !given.parameters.latent) {
      logBrightness = { ...(logBrightness as object), latent: binder.bind(`${path}.latent`, new Normal(0, 1), each) };
    }
    const isFree =
      given instanceof GaussianField
        ? !given.parameters.latent
        : given instanceof Distribution || typeof given === 'string';
    return { type: this.type, logBrightness, ...binder.bindAll(prefix, rest), freeAt: isFree ? prefix : undefined };
  }
}
