import { flatten, type Numbers } from '../../core/arrays.js';
import { refuse } from '../../core/errors.js';
import { check, checked, number, positive, record, text } from '../../core/options.js';
import { call } from '../../core/wasm.js';
import type { Beam } from './beam.js';

/** What `fitImage` returns, or any square picture with row 0 North and column 0 East. */
export interface SkyImage {
  mean: Numbers;
  sd?: Numbers;
  /** In mas. */
  pixelScale: number;
  beam?: Beam;
  chi2Red?: number;
  starFraction?: number;
}

export interface FITSImageOptions {
  /** The image's centre, in degrees (ICRS); 0 by default. */
  ra?: number;
  dec?: number;
  object?: string;
}

const MAS_PER_DEGREE = 3.6e6;

/** FITS rows run from South to North. */
function southFirst(name: string, picture: Numbers): { side: number; pixels: Float64Array } {
  const { values, shape } = flatten(`writeFITSImage: ${name}`, picture);
  const side = Math.sqrt(values.length);
  if (!Number.isInteger(side) || side === 0 || (shape.length > 1 && shape[0] !== side))
    refuse(`writeFITSImage: ${name} must be a square picture, but has shape (${shape.join(', ')})`);
  return { side, pixels: values.map((_, i) => values[(side - 1 - Math.floor(i / side)) * side + (i % side)]) };
}

/** A FITS file with sky coordinates. The mean is its primary image, and any sd is the extension 'SD'. */
export function writeFITSImage(image: SkyImage, options: FITSImageOptions = {}): Uint8Array {
  check('writeFITSImage: the image', image, record);
  check('writeFITSImage: pixelScale', image.pixelScale, positive);
  const {
    ra = 0,
    dec = 0,
    object,
  } = checked('writeFITSImage', options, {
    ra: number('from 0 to 360 degrees', (x) => x >= 0 && x <= 360),
    dec: number('from -90 to 90 degrees', (x) => Math.abs(x) <= 90),
    object: text,
  });
  const mean = southFirst('mean', image.mean);
  const sd = image.sd === undefined ? undefined : southFirst('sd', image.sd);
  if (sd && sd.side !== mean.side) refuse(`writeFITSImage: mean is ${mean.side} pixels wide, but sd is ${sd.side}`);

  const { beam, pixelScale, chi2Red, starFraction } = image;
  const axis = (n: number, type: string, centre: number, step: number) => ({
    [`CTYPE${n}`]: type,
    [`CUNIT${n}`]: 'deg',
    [`CRPIX${n}`]: (mean.side + 1) / 2,
    [`CRVAL${n}`]: centre,
    [`CDELT${n}`]: step / MAS_PER_DEGREE,
  });
  const sky = { ...axis(1, 'RA---SIN', ra, -pixelScale), ...axis(2, 'DEC--SIN', dec, pixelScale), RADESYS: 'ICRS' };
  const figures = Object.entries({
    ...(beam && { BMAJ: beam.major / MAS_PER_DEGREE, BMIN: beam.minor / MAS_PER_DEGREE, BPA: beam.pa }),
    CHI2RED: chi2Red,
    STARFRAC: starFraction,
  }).filter(([, value]) => Number.isFinite(value));
  return call('writeImages', [
    { ...mean, cards: { ...sky, OBJECT: object, ...Object.fromEntries(figures), ORIGIN: 'cobnut' } },
    ...(sd ? [{ ...sd, cards: { EXTNAME: 'SD', ...sky } }] : []),
  ]);
}
