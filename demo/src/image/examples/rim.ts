import { ModulatedGaussianRim, PointSource, System, simulate, vltiOIData } from 'cobnut/interferometry';

/** The inner rim of a young star's disk, with six telescopes through one night. */
export function example() {
  const truth = new ModulatedGaussianRim({
    diam: 7,
    fwhm: 1.6,
    inc: 45,
    pa: 120,
    azAmps: [0.7],
    azPas: [30],
    flux: 0.8,
  });
  const stations = [
    [0, 0],
    [14, 19],
    [-31, 28],
    [52, -17],
    [-24, -58],
    [71, 62],
  ];
  const wavelengths = [1.6e-6, 1.75e-6];
  const coverage = vltiOIData({
    stations,
    wavelengths,
    hourAngles: [-3, -1.5, 0, 1.5, 3],
    sigmaV2: 0.01,
    sigmaPhase: 1.5,
  });
  return { truth, data: simulate(new System({ star: new PointSource(), truth }), coverage, { seed: 1 }) };
}
