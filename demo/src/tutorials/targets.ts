// Two-dimensional targets that several tutorials use.
import { Model, Normal } from 'cobnut';
import type { Axes, Point } from './plane.js';

/** A Gaussian that is bent along a parabola. */
export function banana(bend = 0.5) {
  const model = new Model({ data: { bend } });
  model.addVariable('x', new Normal(0, 1));
  model.addVariable('y', new Normal('bend * x^2', 0.3));
  return model;
}

export const bananaShape =
  (bend = 0.5) =>
  (a: number, b: number): Point => [a, bend * a * a + 0.3 * b];

export const BANANA_AXES: Axes = {
  x: { domain: [-3.6, 3.6], label: 'x' },
  y: { domain: [-1.4, 5], label: 'y' },
  aspect: 0.8,
};

/** The Gaussian with standard deviations `sx` and `sy` and correlation `rho`, out of a standard normal. */
export const gaussianShape =
  (sx: number, sy: number, rho: number) =>
  (a: number, b: number): Point => [sx * a, sy * (rho * a + Math.sqrt(1 - rho * rho) * b)];
