import { BinaryModelCartesian, simulate, UniformDisk, vltiOIData } from 'cobnut/interferometry';

/** A companion of 2% beside a resolved giant, with the VLTI's Unit Telescopes in the H band. */
export function example() {
  const truth = { dra: 7.4, ddec: -11.2, flux: 0.02, 'primary.diam': 1.6 };
  const { dra, ddec, flux } = truth;
  const star = new BinaryModelCartesian({ dra, ddec, flux, primary: new UniformDisk({ diam: truth['primary.diam'] }) });
  const wavelengths = [1.53e-6, 1.65e-6, 1.77e-6];
  const coverage = vltiOIData({ wavelengths, hourAngles: [-3, -1.5, 0, 1.5, 3], sigmaV2: 0.012, sigmaPhase: 0.7 });
  return { truth, data: simulate(star, coverage, { seed: 1 }) };
}
