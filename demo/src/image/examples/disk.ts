import { amiOIData, ModulatedGaussianRim, PointSource, System, simulate } from 'cobnut/interferometry';

/** A lopsided dust ring with 5% of its star's light, seen by JWST's aperture mask. */
export function example() {
  const truth = new ModulatedGaussianRim({
    diam: 480,
    fwhm: 85,
    inc: 50,
    pa: 30,
    azAmps: [0.6],
    azPas: [90],
    flux: 0.05,
  });
  const scene = new System({ star: new PointSource(), truth });
  return { truth, data: simulate(scene, amiOIData({ wavelength: 4.8e-6 }), { seed: 1 }) };
}
