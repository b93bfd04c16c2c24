// The sky does not show which node recedes. Without velocities, turning Ω and ω by 180° gives an orbit that fits
// exactly as well, so one of each pair is sampled, and the other is its image.

import { mapValues, type Values } from '../../core/arrays.js';
import { median } from '../../core/numbers.js';
import { Distribution } from '../../model/distributions.js';
import type { Mode } from '../../sampling/modes.js';
import type { Run } from '../../sampling/run.js';
import { orbitDraws } from './predict.js';
import type { Problem } from './problem.js';
import type { Start } from './starts.js';

/** A circular orbit counts its phase from the node, so that turns instead of ω. */
export function mirrored<Point extends Values>(values: Point, { priors }: Problem): Point {
  const isCircular = !(priors.omega instanceof Distribution);
  const image: Values = { ...values };
  for (const name of ['Omega', isCircular ? 'meanAnomaly' : 'omega']) {
    image[name] = ((values[name] as number) + 180) % 360;
    if (`${name}_vec` in values) image[`${name}_vec`] = (values[`${name}_vec`] as number[]).map((x) => -x);
  }
  if (isCircular) image.t_peri = (values.t_peri as number) + (values.period as number) / 2;
  return image as Point;
}

const direction = (degrees = 0) => [Math.cos((degrees * Math.PI) / 180), Math.sin((degrees * Math.PI) / 180)];

/** Of each pair, the one whose Ω is nearer to the first orbit's, which is below 180°. */
export function onOneSide(orbits: Start[], problem: Problem): Start[] {
  return orbits.map((values) =>
    direction(values.Omega - (orbits[0].Omega % 180))[0] < 0 ? mirrored(values, problem) : values,
  );
}

/** Tells whether an orbit lies among a run's draws: about as near to them as their two halves are to each other. */
export function cloudOf(run: Run): (values: Start) => boolean {
  const partsOf = ({ period, ecc, inc, Omega, omega, meanAnomaly = 0 }: Start) => [
    [Math.log(period)],
    [ecc],
    direction(inc),
    direction(Omega),
    direction(omega + meanAnomaly),
  ];
  const squared = (a: number[], b: number[]) => a.reduce((sum, x, i) => sum + (x - b[i]) ** 2, 0);
  const draws = orbitDraws(run, 300).map((values) => partsOf(values as Start));
  const [first, second] = [draws.slice(0, draws.length / 2), draws.slice(draws.length / 2)];
  const scales = draws[0].map(
    (_, part) => median(first.map((draw, i) => squared(draw[part], second[i][part]))) || Infinity,
  );
  const nearest = (point: number[][], among: number[][][]) =>
    Math.min(...among.map((draw) => draw.reduce((sum, part, i) => sum + squared(part, point[i]) / scales[i], 0)));
  const typical = median(second.map((draw) => nearest(draw, first)));
  return (values) => nearest(partsOf(values), draws) < 2 * typical;
}

/** Whether a run's draws and their images are one cloud, as when the orbit may be face-on. */
function isOwnImage(run: Run, problem: Problem): boolean {
  const covers = cloudOf(run);
  const draws = orbitDraws(run, 41);
  return draws.filter((draw) => covers(mirrored(draw as Start, problem))).length > draws.length / 2;
}

/** Each mode with its image, unless its chains were free to go there by themselves, and did. */
export function withMirrorImages(
  modes: Mode<{ values: Start }>[],
  problem: Problem,
  isConfined: boolean,
): Mode<{ values: Start }>[] {
  return modes.flatMap((mode) => {
    if (!isConfined && isOwnImage(mode.run, problem)) return [mode];
    const values = mirrored(mode.fit.values, problem);
    const draws = orbitDraws(mode.run, mode.run.stats.nSteps.length).map((draw) => mirrored(draw, problem));
    const trace = mapValues(mode.run.trace, (_, name) => draws.map((draw) => draw[name]));
    // The image took no gradients and made no transitions of its own.
    const run = { ...mode.run, trace, nGradients: 0, nDivergent: 0, warnings: [] };
    return [mode, { ...mode, fit: { values }, run }];
  });
}
