// The little arithmetic with which TypeScript chooses settings and words its warnings.

// A loop, since spreading a long array into Math.min would overflow the stack.
function fold(values: ArrayLike<number>, total: number, combine: (a: number, b: number) => number): number {
  for (let i = 0; i < values.length; i++) total = combine(total, values[i]);
  return total;
}

export const sum = (values: ArrayLike<number>): number => fold(values, 0, (a, b) => a + b);
export const least = (values: ArrayLike<number>): number => fold(values, Infinity, Math.min);
export const most = (values: ArrayLike<number>): number => fold(values, -Infinity, Math.max);
export const mean = (values: ArrayLike<number>): number => sum(values) / values.length;
/** Of two middle values, the upper. */
export const median = (values: ArrayLike<number>): number => Float64Array.from(values).sort()[values.length >> 1];

/**
 * For a result of `Math.sin`, `**` and the like that goes on to the core. Engines differ in the last bit of those,
 * which would change every draw that followed.
 */
export const portable = Math.fround;

/** At most `most` indices below `count`, evenly spread. */
export function evenIndices(count: number, most: number): number[] {
  const length = Math.min(count, most);
  return Array.from({ length }, (_, i) => Math.floor((i * count) / length));
}
