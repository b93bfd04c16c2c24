import { fit, gaussNewtonMass } from 'cobnut';
import { chi2 } from 'cobnut/interferometry';
import { expect, test } from 'vitest';
import { amiRing } from '../../support/images.js';
import { expectClose } from '../../support/statistics.js';

const ring = amiRing();
const leading = (mass, count) =>
  Array.from(mass.inverse.eigenvalues, (value) => 1 / value - 1)
    .sort((a, b) => b - a)
    .slice(0, count);

test('χ² matches at the mode and at a draw', () => {
  for (const point of ring.points) expectClose(chi2(ring.scene(point), ring.data).total, point.chi2, 1e-12);
});

test.each(['float64', 'float32'])('in %s the fit finds the mode, whose mass has the known curvature', async (dtype) => {
  const model = ring.model();
  const best = await fit(model, { dtype, workers: 0 });
  expect([best.converged, best.warnings]).toEqual([true, []]);
  expectClose(best.values['env.flux'], ring.points[0].flux, 1e-4);
  const mass = gaussNewtonMass(model, best);
  const expected = ring.curvatureEigenvalues.filter((value) => value > 0.1);
  expect([mass.form, mass.rank]).toEqual(['lowRank', expected.length]);
  expectClose(leading(mass, mass.rank), expected, 0.01);
});
