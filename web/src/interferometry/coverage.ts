// The uv coverage of real instruments, holding an unresolved star, to pass to `simulate`.
import { flatten, mapValues, type Numbers } from '../core/arrays.js';
import { anything, checked, finite, number, positive } from '../core/options.js';
import { call } from '../core/wasm.js';
import { adopt, type OIData } from './data.js';

const inMetres = number('positive and in metres', (x) => x > 0 && x < 0.1);
const latitude = number('from -90 to 90 degrees', (x) => Math.abs(x) <= 90);

export interface NRMOptions {
  /** In metres; 4.3e-6 by default. */
  wavelength?: number;
  /** Of the mask, in degrees from North through East. */
  rotation?: number;
  /** The error of a V², 0.01 by default, and of a closure phase in degrees, 0.5 by default. */
  sigmaV2?: number;
  sigmaPhase?: number;
}

/** The seven-hole mask of JWST's NIRISS: 21 V² and 35 closure phases. */
export function nrmOIData(options: NRMOptions = {}): OIData {
  const given = checked('nrmOIData', options, {
    wavelength: inMetres,
    rotation: finite,
    sigmaV2: positive,
    sigmaPhase: positive,
  });
  return adopt(call('nrmCoverage', { wavelength: 4.3e-6, rotation: 0, sigmaV2: 0.01, sigmaPhase: 0.5, ...given }));
}

export interface AMIOptions extends Pick<NRMOptions, 'wavelength' | 'rotation'> {
  /** Of the uv lattice, in metres; 0.3 by default. */
  pitch?: number;
  /** The error of ln|V| and of arg V where the mask's transfer is 1; 1e-4 by default. */
  sigma?: number;
  /** The fraction of the information that the modes hold; 0.99 by default. */
  keep?: number;
}

/** The same mask as a uv lattice, reduced to linear modes that ignore total flux and position. */
export function amiOIData(options: AMIOptions = {}): OIData {
  const keep = number('above 0 and at most 1', (x) => x > 0 && x <= 1);
  const given = checked('amiOIData', options, {
    wavelength: inMetres,
    rotation: finite,
    pitch: positive,
    sigma: positive,
    keep,
  });
  return adopt(call('amiCoverage', { wavelength: 4.3e-6, rotation: 0, pitch: 0.3, sigma: 1e-4, keep: 0.99, ...given }));
}

export interface VLTIOptions {
  /** `[East, North]` of each, in metres; the four Unit Telescopes by default. */
  stations?: Numbers;
  /** In degrees; Paranal's, and −50, by default. */
  latitude?: number;
  declination?: number;
  /** In hours; five from −3 to 3 by default. */
  hourAngles?: Numbers;
  /** In metres; eleven from 3 to 4 µm by default. */
  wavelengths?: Numbers;
  /** The MJD of each night's transit. Without them there is one night, with no times. */
  nights?: Numbers;
  /** The error of a V², 0.03 by default, and of a closure phase in degrees, 1 by default. */
  sigmaV2?: number;
  sigmaPhase?: number;
}

/** A long-baseline array as the Earth turns. */
export function vltiOIData(options: VLTIOptions = {}): OIData {
  const rules = {
    stations: anything,
    latitude,
    declination: latitude,
    hourAngles: anything,
    wavelengths: anything,
    nights: anything,
    sigmaV2: positive,
    sigmaPhase: positive,
  };
  const {
    stations = [
      [-9.925, -20.335],
      [14.887, 30.502],
      [44.915, 66.183],
      [103.306, 43.999],
    ],
    hourAngles = [-3, -1.5, 0, 1.5, 3],
    wavelengths = Array.from({ length: 11 }, (_, i) => (3 + i / 10) * 1e-6),
    nights = [],
    ...numbers
  } = checked('vltiOIData', options, rules);
  const arrays = mapValues(
    { stations, hourAngles, wavelengths, nights },
    (array, name) => flatten(`vltiOIData: ${name}`, array).values,
  );
  return adopt(
    call('arrayCoverage', {
      latitude: -24.6276,
      declination: -50,
      sigmaV2: 0.03,
      sigmaPhase: 1,
      ...numbers,
      ...arrays,
    }),
  );
}
