import { BinaryModelCartesian, simulate, vltiOIData } from 'cobnut/interferometry';

/** V² cannot tell a companion from its mirror image, and these closure phases are too noisy to settle it. */
export function example() {
  const truth = { dra: -9, ddec: 6, flux: 0.06 };
  const wavelengths = [2.0e-6, 2.2e-6, 2.4e-6];
  const coverage = vltiOIData({ wavelengths, hourAngles: [-2, 0, 2], sigmaV2: 0.015, sigmaPhase: 40 });
  return { truth, data: simulate(new BinaryModelCartesian(truth), coverage, { seed: 1 }) };
}
