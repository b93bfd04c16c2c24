// Histograms and credible regions for display. Positions are fractions of the plotted range.
import { quantiles } from './marks.js';

export function histogram(positions: Float64Array, bins: number): Float64Array {
  const density = new Float64Array(bins);
  for (let i = 0; i < positions.length; i++) {
    const position = positions[i];
    if (position >= 0 && position < 1) density[Math.floor(position * bins)] += bins / positions.length;
  }
  return density;
}

/** Passes of the kernel (¼, ½, ¼) along both axes, each of which adds a variance of half a cell squared. */
function blur(grid: Float64Array, size: number, passes: number): Float64Array {
  let source = grid;
  let target: Float64Array = new Float64Array(grid.length);
  for (let pass = 0; pass < 2 * passes; pass++) {
    // Writing the transpose makes the next pass run along the other axis.
    for (let row = 0; row < size; row++) {
      for (let column = 0, at = row * size; column < size; column++, at++) {
        const sides = (column > 0 ? source[at - 1] : 0) + (column < size - 1 ? source[at + 1] : 0);
        target[column * size + row] = source[at] / 2 + sides / 4;
      }
    }
    [source, target] = [target, source];
  }
  return source;
}

/** A smoothed density on a square grid, and the levels above which the given fractions of the draws lie. */
export function credibleRegions(
  xs: Float64Array,
  ys: Float64Array,
  size: number,
  fractions: readonly number[],
): { grid: Float64Array; levels: number[] } {
  const counts = new Float64Array(size * size);
  for (let i = 0; i < xs.length; i++) {
    if (xs[i] >= 0 && xs[i] < 1 && ys[i] >= 0 && ys[i] < 1) {
      counts[Math.floor(ys[i] * size) * size + Math.floor(xs[i] * size)]++;
    }
  }
  const grid = blur(counts.slice(), size, xs.length < 1000 ? 4 : 2);
  // Counting the draws, not the smoothed mass, keeps the smoothing from widening the regions.
  const heights = new Float64Array(xs.length);
  for (let cell = 0, filled = 0; cell < grid.length; cell++) {
    heights.fill(grid[cell], filled, filled + counts[cell]);
    filled += counts[cell];
  }
  const outside = fractions.map((fraction) => 1 - fraction);
  const levels = quantiles(heights, outside).filter((level) => level > 0);
  return { grid, levels };
}
