// A square grid of numbers as one embedded picture.
import type * as Plot from '@observablehq/plot';
import { svgElement, tickLabel } from './figure.js';
import { colourBar, ramp } from './marks.js';

const SHADES = 256;
const MOST_PIXELS = 320;
const palettes = new Map<string, Uint32Array>();

function blankCanvas(width: number, height: number): CanvasRenderingContext2D {
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  return canvas.getContext('2d', { willReadFrequently: true }) as CanvasRenderingContext2D;
}

/** A scheme's colours as pixels. */
function paletteOf(scheme: Plot.ColorScheme): Uint32Array {
  const known = palettes.get(scheme);
  if (known) return known;
  const context = blankCanvas(SHADES, 1);
  ramp(
    scheme,
    Array.from({ length: SHADES }, (_, i) => i / (SHADES - 1)),
  ).forEach((colour, i) => {
    context.fillStyle = colour;
    context.fillRect(i, 0, 1, 1);
  });
  const palette = new Uint32Array(context.getImageData(0, 0, SHADES, 1).data.buffer);
  palettes.set(scheme, palette);
  return palette;
}

/** The largest value in each block, so that a narrow peak survives on a screen with fewer pixels than the grid. */
function reduced(values: ArrayLike<number>, npix: number, size: number): Float64Array {
  const blocks = new Float64Array(size * size).fill(-Infinity);
  const block = Int32Array.from({ length: npix }, (_, i) => Math.floor(((i + 0.5) * size) / npix));
  for (let row = 0; row < npix; row++) {
    for (let column = 0; column < npix; column++) {
      const [at, value] = [block[row] * size + block[column], values[row * npix + column]];
      if (value > blocks[at]) blocks[at] = value;
    }
  }
  return blocks;
}

function picture(
  values: ArrayLike<number>,
  npix: number,
  scheme: Plot.ColorScheme,
  shade: (value: number) => number,
): Plot.RenderFunction {
  const size = Math.min(npix, MOST_PIXELS);
  const palette = paletteOf(scheme);
  const context = blankCanvas(size, size);
  const image = context.createImageData(size, size);
  const pixels = new Uint32Array(image.data.buffer);
  reduced(values, npix, size).forEach((value, i) => {
    if (value > -Infinity) pixels[i] = palette[Math.round((SHADES - 1) * Math.max(0, Math.min(1, shade(value) || 0)))];
  });
  context.putImageData(image, 0, 0);
  return (_index, _scales, _values, { width, height, marginLeft, marginRight, marginTop, marginBottom }) =>
    svgElement('image', {
      x: marginLeft,
      y: marginTop,
      width: width - marginLeft - marginRight,
      height: height - marginTop - marginBottom,
      preserveAspectRatio: 'none',
      'image-rendering': npix < 100 ? 'pixelated' : 'auto',
      href: context.canvas.toDataURL(),
    });
}

export const STRETCHES = {
  linear: (x: number) => x,
  sqrt: Math.sqrt,
  log: (x: number) => Math.log1p(999 * x) / Math.log(1000),
};

export interface Shading {
  scheme: Plot.ColorScheme;
  stretch: keyof typeof STRETCHES;
  /** The value that gets the last colour; 0 gets the first. */
  max: number;
  label: string;
}

export const brief = (value: number): string => tickLabel(Number(value.toPrecision(2)));

/** A picture that fills the frame, with row 0 at the top and NaN left clear, and its colour bar. */
export function raster(
  values: ArrayLike<number>,
  npix: number,
  { scheme, stretch, max, label }: Shading,
): Plot.Markish {
  const STEPS = 32;
  const colours = ramp(
    scheme,
    Array.from({ length: STEPS }, (_, i) => STRETCHES[stretch](i / (STEPS - 1))),
  );
  return [
    picture(values, npix, scheme, (value) => STRETCHES[stretch](value / max)),
    colourBar(colours, '0', brief(max), label),
  ];
}
