import { simulate, UniformDisk, vltiOIData } from 'cobnut/interferometry';

/** A star with no companion, whose errors are quoted at half their true size. */
export function example() {
  const truth = { 'primary.diam': 1.6 };
  const wavelengths = [1.53e-6, 1.65e-6, 1.77e-6];
  const coverage = vltiOIData({ wavelengths, hourAngles: [-3, -1.5, 0, 1.5, 3], sigmaV2: 0.006, sigmaPhase: 0.35 });
  const star = new UniformDisk({ diam: truth['primary.diam'] });
  return { truth, data: simulate(star, coverage, { seed: 1, noiseScale: 2 }) };
}
