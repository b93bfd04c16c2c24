import { BinaryModelCartesian, nrmOIData, simulate } from 'cobnut/interferometry';

/** A brown dwarf, with the seven-hole mask of JWST's NIRISS. */
export function example() {
  const truth = { dra: -120, ddec: 95, flux: 0.004 };
  const coverage = nrmOIData({ sigmaV2: 0.002, sigmaPhase: 0.08 });
  return { truth, data: simulate(new BinaryModelCartesian(truth), coverage, { seed: 1 }) };
}
