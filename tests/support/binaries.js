import { binarySource, OIData, predict, readOIFITS, simulate, UniformDisk } from 'cobnut/interferometry';
import { sharedBytes } from './files.js';

export const realData = (...names) => readOIFITS(names.map((name) => sharedBytes(`data/oifits/${name}`)));

/** Data of a binary whose parameters are named as in the trace of `fitBinary`. */
export const observed = (values, coverage, seed, errors = {}) =>
  simulate(binarySource(values), coverage, { seed, ...errors });

/** The same data, with stated errors that are so many times the true ones. */
export const misjudged = (data, ofVis, ofPhases) =>
  new OIData({
    ...data,
    dVis: data.dVis.map((error) => error * ofVis),
    dPhi: data.dPhi.map((error) => error * ofPhases),
  });

export const withoutPhases = (data) => new OIData({ ...data, phi: [], dPhi: [], triangles: [] });

/** Takes out the signal of a companion, and leaves the primary and the noise. */
export function withoutCompanion(data, values) {
  const binary = predict(binarySource(values), data);
  const star = predict(new UniformDisk({ diam: values['primary.diam'] }), data);
  const less = (name) => data[name].map((value, i) => value - binary[name][i] + star[name][i]);
  return new OIData({ ...data, vis: less('vis'), phi: less('phi') });
}

export const pixelPosition = ({ npix, dra, ddec }, pixel) => ({
  dra: dra[pixel % npix],
  ddec: ddec[Math.floor(pixel / npix)],
});
