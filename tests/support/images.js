import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { LogUniform } from 'cobnut';
import { GaussianField, OIData, PixelImage, PointSource, System, sceneModel } from 'cobnut/interferometry';
import { fixturePath, sharedBytes } from './files.js';

const unzipped = (name) => gunzipSync(readFileSync(fixturePath(name)));

/** A picture with entries f(dra, ddec). */
export function picture(npix, pixelScale, f) {
  const offset = (index) => ((npix - 1) / 2 - index) * pixelScale;
  return Float64Array.from({ length: npix * npix }, (_, i) => f(offset(i % npix), offset(Math.floor(i / npix))));
}

export const total = (values) => values.reduce((sum, value) => sum + value, 0);

/** A ring round a star in 588 AMI modes, with a posterior from 4,000 draws by numpyro. */
export function amiRing() {
  const given = JSON.parse(unzipped('ami-ring.json.gz'));
  const operator = new Float32Array(Uint8Array.from(unzipped('ami-ring-operator.f32.gz')).buffer);
  const data = OIData.fromModes({ ...given.data, operator });
  const scene = ({ flux, latent, npix = given.image.npix }) => {
    const pixelScale = (given.image.pixelScale * given.image.npix) / npix;
    const support = picture(npix, pixelScale, (x, y) => Math.hypot(x, y) >= given.field.length / 2);
    const mean = picture(npix, pixelScale, (x, y) => Math.exp(-(x * x + y * y) / (2 * 170 ** 2))).map(
      (b, i) => b * support[i],
    );
    const logBrightness = new GaussianField({ ...given.field, mean, latent });
    const env = new PixelImage({ ...given.image, npix, pixelScale, support, flux, logBrightness });
    return new System({ star: new PointSource(), env });
  };
  return { ...given, data, scene, model: (npix) => sceneModel(scene({ flux: new LogUniform(1e-3, 2), npix }), data) };
}

/** A picture's Fourier transform, blurred to a beam, on the half plane of a lattice that suits a field. */
function blurredSpectrum({ pixels, pixelScale }, { major, minor, pa }, field) {
  const npix = Math.sqrt(pixels.length);
  const [x, y] = [picture(npix, pixelScale, (east) => east), picture(npix, pixelScale, (_, north) => north)];
  const [sine, cosine] = [Math.sin((pa * Math.PI) / 180), Math.cos((pa * Math.PI) / 180)];
  const reach = Math.ceil((1.2 * field) / minor);
  const waves = [];
  for (let j = 0; j <= reach; j++) {
    const q = j / field;
    const columns = Array.from({ length: npix }, () => [0, 0]);
    pixels.forEach((b, i) => {
      columns[i % npix][0] += b * Math.cos(2 * Math.PI * q * y[i]);
      columns[i % npix][1] += b * Math.sin(2 * Math.PI * q * y[i]);
    });
    for (let k = j === 0 ? 1 : -reach; k <= reach; k++) {
      const p = k / field;
      const width = (major * (p * sine + q * cosine)) ** 2 + (minor * (p * cosine - q * sine)) ** 2;
      const taper = Math.exp((-(Math.PI ** 2) * width) / (4 * Math.LN2));
      const turn = (c) => [Math.cos(2 * Math.PI * p * x[c]), Math.sin(2 * Math.PI * p * x[c])];
      const re = total(columns.map(([a, b], c) => a * turn(c)[0] - b * turn(c)[1]));
      const im = total(columns.map(([a, b], c) => a * turn(c)[1] + b * turn(c)[0]));
      waves.push({ p, q, re: taper * re, im: taper * im });
    }
  }
  return waves;
}

/** Pearson's correlation of two pictures `{ pixels, pixelScale }` over the wider field, blurred and at their best shift. */
export function correlation(first, second, beam) {
  const field = Math.max(...[first, second].map(({ pixels, pixelScale }) => Math.sqrt(pixels.length) * pixelScale));
  const [a, b] = [first, second].map((each) => blurredSpectrum(each, beam, field));
  const norm = (waves) => Math.sqrt(total(waves.map(({ re, im }) => re * re + im * im)));
  const overlap = (x, y) =>
    total(
      a.map(({ p, q, re, im }, i) => {
        const phase = 2 * Math.PI * (p * x + q * y);
        return (re * b[i].re + im * b[i].im) * Math.cos(phase) + (im * b[i].re - re * b[i].im) * Math.sin(phase);
      }),
    );
  let best = { x: 0, y: 0, value: -Infinity };
  for (let step = beam.minor / 2; step > beam.minor / 500; step /= 4) {
    const { x, y } = best;
    for (let i = 0; i < 81; i++) {
      const trial = { x: x + step * ((i % 9) - 4), y: y + step * (Math.floor(i / 9) - 4) };
      const value = overlap(trial.x, trial.y);
      if (value > best.value) best = { ...trial, value };
    }
  }
  return best.value / (norm(a) * norm(b));
}

/** The header cards and pixels of each image in a FITS file of doubles, with rows in the file's order. */
export function readImages(bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const units = [];
  const blocks = (size) => 2880 * Math.ceil(size / 2880);
  for (let at = 0; at < bytes.length; ) {
    const cards = {};
    for (let card = ''; !card.startsWith('END '); at += 80) {
      card = new TextDecoder().decode(bytes.subarray(at, at + 80));
      const value = card.slice(10).trim();
      cards[card.slice(0, 8).trim()] = value[0] === "'" ? value.split("'")[1].trim() : parseFloat(value);
    }
    at = blocks(at);
    const pixels = Float64Array.from({ length: cards.NAXIS1 * cards.NAXIS2 }, (_, i) => view.getFloat64(at + 8 * i));
    units.push({ cards, pixels });
    at += blocks(8 * pixels.length);
  }
  return units;
}

/** The first object of the 2004 imaging contest, with row 0 North. */
export function contestTruth() {
  const [{ pixels }] = readImages(sharedBytes('data/truth/contest2004_1_true256.fits'));
  return { pixels: pixels.map((_, i) => pixels[(255 - (i >> 8)) * 256 + (i % 256)]), pixelScale: 0.101 };
}
