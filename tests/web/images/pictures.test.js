import { Uniform } from 'cobnut';
import {
  amiOIData,
  BinaryModelAngular,
  beam,
  EllipticalGaussian,
  GaussianDisk,
  LimbDarkenedDisk,
  ModulatedGaussianRim,
  OIData,
  PixelImage,
  PointSource,
  PowerLaw,
  predict,
  Resolved,
  render,
  System,
  UniformDisk,
  vltiOIData,
  writeFITSImage,
} from 'cobnut/interferometry';
import { describe, expect, test } from 'vitest';
import { picture, readImages, total } from '../../support/images.js';
import { expectClose, randomStream } from '../../support/statistics.js';

describe('render', () => {
  const data = vltiOIData({ hourAngles: [-3, 0, 3], wavelengths: [4e-6] });
  const rim = new ModulatedGaussianRim({ diam: 12, fwhm: 2, inc: 55, pa: 30, azAmps: [0.5, 0.3], azPas: [100, -20] });
  const blob = picture(21, 0.4, (x, y) => -((x - 1) ** 2 + (y + 0.5) ** 2 / 2));

  test.each([
    ['a binary', new BinaryModelAngular({ sep: 9, pa: 250, flux: 0.3 })],
    ['a disk', new UniformDisk({ diam: 9, dra: 3 })],
    ['a darkened disk', new LimbDarkenedDisk({ diam: 11, u: [0.6, 0.3] })],
    ['a Gaussian', new GaussianDisk({ sigma: 2, ddec: -1 })],
    ['an ellipse', new EllipticalGaussian({ fwhm: 7, ratio: 0.3, pa: 40 })],
    ['a rim', rim],
    ['a thin rim seen edge on', new ModulatedGaussianRim({ diam: 12, fwhm: 0, inc: 90, pa: 70 })],
    ['a turned image', new PixelImage({ npix: 21, pixelScale: 0.4, rotation: 70, dra: 2, logBrightness: blob })],
    [
      'a chromatic system',
      new System({
        star: new PointSource(),
        inner: new System({ rim }, { ddec: 2, flux: new PowerLaw({ ratio: 0.5, index: 2 }) }),
      }),
    ],
  ])('the picture of %s has its visibilities', (_, source) => {
    const pixels = render(source, { npix: 160, fov: 24, wavelength: 4e-6 });
    const drawn = predict(new PixelImage({ npix: 160, pixelScale: 0.15, logBrightness: pixels.map(Math.log) }), data);
    const { re, im } = predict(source, data);
    expectClose(total(pixels), 1, 1e-12);
    // A point's blur of one pixel takes 1.1% from the longest baseline.
    expectClose([drawn.re, drawn.im], [re, im], 0.012, 1);
  });

  test('puts North at the top and East on the left, and leaves out resolved light', () => {
    const pixels = render(new System({ a: new PointSource({ dra: 3, ddec: 1 }), b: new Resolved() }), {
      npix: 9,
      fov: 9,
    });
    expect(pixels.indexOf(Math.max(...pixels))).toBe(3 * 9 + 1);
  });

  test('leaves an image on its own grid unchanged', () => {
    const weights = blob.map(Math.exp);
    const pixels = render(new PixelImage({ npix: 21, pixelScale: 0.4, logBrightness: blob }), { npix: 21, fov: 8.4 });
    expectClose(
      pixels,
      weights.map((weight) => weight / total(weights)),
      1e-12,
      1,
    );
  });

  test('refuses what it cannot draw', () => {
    expect(() => render(new PointSource({ dra: 1e4 }))).toThrow(
      /none of the source's light falls in a field of 200 mas/,
    );
    expect(() => render(new UniformDisk({ diam: new Uniform(0, 1) }))).toThrow(/needs fixed numbers/);
    expect(() => render(new UniformDisk({ diam: -1 }))).toThrow(/diam must be 0 or more/);
  });
});

test("the beam is AMI's published one, and lies across the longest baselines", () => {
  const { major, minor } = beam(amiOIData({ wavelength: 4.8e-6 }));
  expectClose([major, minor], [154.37, 131.171], 1e-5);
  expectClose(beam(new OIData({ u: [50, -1], v: [50, 1], wavel: 2e-6, vis: [1, 1], dVis: 1 })).pa, 135, 1e-9);
});

describe('writeFITSImage', () => {
  test('gives each pixel its place on the sky', () => {
    const mean = render(new PointSource({ dra: 7, ddec: -3 }), { npix: 12, fov: 24 });
    const sd = Float64Array.from(randomStream(1).normals(144));
    const image = { mean, sd, pixelScale: 2, beam: { major: 7.2, minor: 3.6, pa: 10 } };
    const [first, second] = readImages(writeFITSImage(image, { ra: 80, dec: -30, object: 'HD 1' }));
    const { CRPIX1, CRPIX2, CDELT1, CDELT2 } = first.cards;
    const peak = first.pixels.indexOf(Math.max(...mean));
    expectClose(
      [((peak % 12) + 1 - CRPIX1) * CDELT1, (Math.floor(peak / 12) + 1 - CRPIX2) * CDELT2],
      [7 / 3.6e6, -3 / 3.6e6],
      1e-12,
    );
    expect(first.cards).toMatchObject({
      CTYPE1: 'RA---SIN',
      CRVAL1: 80,
      CRVAL2: -30,
      OBJECT: 'HD 1',
      BMAJ: 2e-6,
      BPA: 10,
    });
    expect(second.cards).toMatchObject({ EXTNAME: 'SD', CDELT1, CRPIX2 });
    expect(second.pixels.subarray(0, 12)).toEqual(sd.subarray(132));
  });

  test('refuses pictures that are not square, or not alike', () => {
    expect(() => writeFITSImage({ mean: [1, 2, 3], pixelScale: 1 })).toThrow(/square/);
    expect(() => writeFITSImage({ mean: [1, 2, 3, 4], sd: [1], pixelScale: 1 })).toThrow(/sd is 1/);
    expect(() => writeFITSImage({ mean: [1] })).toThrow(/pixelScale/);
  });
});
