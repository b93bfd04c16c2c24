import { refuse } from '../../core/errors.js';
import { check, checked, finite, number, positive, whole } from '../../core/options.js';
import { call } from '../../core/wasm.js';
import { Binder } from '../parameters.js';
import { type Source, sourceRule } from '../sources.js';

export interface RenderOptions {
  /** The pixels along each side, 256 by default, and the side in mas, 200 by default. */
  npix?: number;
  fov?: number;
  /** In metres, for fluxes that are spectra; 1.65e-6 by default. */
  wavelength?: number;
  /** The time, for an orbit. */
  mjd?: number;
}

/**
 * A unit-sum picture of a source with fixed numbers, row by row, with row 0 North and column 0 East. A point is drawn
 * as a Gaussian whose σ is one pixel, and `Resolved` light is left out.
 */
export function render(source: Source, options: RenderOptions = {}): Float64Array {
  check('render: the source', source, sourceRule);
  const {
    npix = 256,
    fov = 200,
    wavelength = 1.65e-6,
    mjd,
  } = checked('render', options, {
    npix: whole(1, 2048),
    fov: positive,
    wavelength: number('positive and in metres', (x) => x > 0 && x < 0.1),
    mjd: finite,
  });
  if (source.type === 'OrbitalBinary' && mjd === undefined) refuse('render needs an mjd for an OrbitalBinary');
  return call('render', {
    source: source.describe(new Binder('render'), ''),
    npix,
    pixelScale: fov / npix,
    wavelength,
    mjd: Float64Array.from(mjd === undefined ? [] : [mjd]),
  });
}
