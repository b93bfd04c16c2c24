// The page shows these functions as they are.
import { Chain, type Model, NUTS, type Values } from 'cobnut';

/** Follows one trajectory, and notes its energy at every step. */
export function glide(model: Model, angle: number, stepSize: number, steps: number) {
  const nuts = new NUTS();
  let position: Values = { x: -1.2, y: 0.9 };
  let momentum: Values = { x: 1.4 * Math.cos(angle), y: 1.4 * Math.sin(angle) };
  const path = [];
  for (let i = 0; i <= steps; i++) {
    const energy = nuts.hamiltonian(position, momentum, model);
    path.push({ position, energy });
    if (!(energy < 1000)) break;
    ({ position, momentum } = nuts.leapfrog(position, momentum, stepSize, model));
  }
  return path;
}

/** Each chain.step() makes one draw, and returns the trajectory that it came from. */
export function startChain(model: Model, stepSize: number, maxTreeDepth: number) {
  const init = { x: -1.2, y: 0.9 };
  return new Chain(model, { init, stepSize, maxTreeDepth, nWarmup: 0, mass: 'identity', seed: 3 });
}

/** With no warm-up, the step size stays as it is given. */
export function fixedStep(model: Model, stepSize: number, seed: number) {
  const nuts = new NUTS({ stepSize, mass: 'identity', seed });
  return nuts.sample(model, { x: 0, y: 0 }, { nSamples: 1000, nWarmup: 0 });
}

/** Watches the warm-up, and then draws with the step that it settled on. */
export function adapt(model: Model, targetAcceptance: number, nWarmup: number, seed: number) {
  const chain = new Chain(model, { init: { x: 0, y: 0 }, targetAcceptance, nWarmup, mass: 'identity', seed });
  const steps = Array.from({ length: nWarmup + 1 }, () => chain.step().stepSize);
  chain.dispose();
  return { steps, run: fixedStep(model, steps[nWarmup], seed) };
}
