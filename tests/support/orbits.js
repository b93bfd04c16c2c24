// Simulated orbits, for tests and benchmarks.
import { AngleVector, LogUniform, Uniform } from 'cobnut';
import {
  KeplerOrbit,
  OrbitalBinary,
  orientationPriors,
  predictOrbit,
  sceneModel,
  simulate,
  vltiOIData,
} from 'cobnut/interferometry';

export const ELEMENTS = { period: 1100, ecc: 0.3, a_mas: 25, inc: 55, omega: 70, Omega: 130, t_peri: 59780 };

/** Positions with independent errors. `random` is a stream from statistics.js. */
export function simulatePositions(elements, mjd, error, random) {
  const { dra, ddec } = predictOrbit(elements, mjd);
  const noisy = (values) => Array.from(values, (x) => x + error * random.normal());
  return { mjd, dra: noisy(dra), ddec: noisy(ddec), dDra: error, dDdec: error };
}

/** `elements` include the amplitudes and gamma. */
export function simulateVelocities(elements, mjd, error, random, star = 'primary') {
  const exact = predictOrbit(elements, mjd)[star === 'primary' ? 'rv1' : 'rv2'];
  return { mjd, rv: Array.from(exact, (x) => x + error * random.normal()), dRv: error, star };
}

/** Eight nights on four telescopes, over half of an orbit. */
export function simulateNights(changes = {}, seed = 0) {
  const coverage = vltiOIData({
    declination: -30,
    hourAngles: [-2, 0, 2],
    wavelengths: [2, 2.08, 2.16, 2.24, 2.32, 2.4].map((microns) => microns * 1e-6),
    nights: [0, 35, 95, 150, 330, 385, 445, 560].map((day) => 60000 + day),
    sigmaV2: 0.05,
    sigmaPhase: 3,
  });
  return simulate(new OrbitalBinary({ orbit: new KeplerOrbit({ ...ELEMENTS, ...changes }), flux: 0.15 }), coverage, {
    seed,
  });
}

/** An orbit with all seven elements free, and the values of `ELEMENTS` by its sites' names. */
export function freeOrbit(tRef = 60280) {
  const orbit = new KeplerOrbit({
    period: new LogUniform(100, 1e4),
    ecc: new Uniform(0, 1),
    a_mas: new LogUniform(1, 300),
    ...orientationPriors(),
    meanAnomaly: new AngleVector({ ringWidth: 0.1 }),
    tRef,
  });
  const { t_peri, ...rest } = ELEMENTS;
  const values = { ...rest, meanAnomaly: (360 * (tRef - t_peri)) / rest.period };
  return { orbit, truth: Object.fromEntries(Object.entries(values).map(([name, x]) => [`orbit.${name}`, x])) };
}

export function nightsModel(data) {
  const { orbit, truth } = freeOrbit();
  return {
    model: sceneModel(new OrbitalBinary({ orbit, flux: new LogUniform(1e-3, 1) }), data),
    truth: { ...truth, flux: 0.15 },
  };
}

/** An orbit of any shape, with from a third of a turn to 300 turns in 2,000 days, and errors of 0.1% to 3%. */
export function randomOrbit(kind, random) {
  const { uniform } = random;
  const period = 2000 / (0.3 * 1000 ** uniform());
  const truth = {
    period,
    ecc: 0.9 * uniform(),
    a_mas: 10,
    inc: (Math.acos(2 * uniform() - 1) * 180) / Math.PI,
    omega: 360 * uniform(),
    Omega: 360 * uniform(),
    t_peri: 60000 + period * uniform(),
    K1: 10,
    gamma: 3,
  };
  const times = (count) => Array.from({ length: count }, () => 60000 + 2000 * uniform());
  const error = () => 0.01 * 30 ** uniform();
  const input = {
    positions:
      kind === 'velocities' ? undefined : simulatePositions(truth, times(kind === 'both' ? 4 : 10), error(), random),
    velocities: kind === 'positions' ? undefined : simulateVelocities(truth, times(20), error(), random),
  };
  return { truth, input };
}
