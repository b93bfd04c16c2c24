// Numbers as people quote them.

const NOTHING = '–';
const typeset = (text: string) => text.replace(/^-(?=[0.]*$)/, '').replaceAll('-', '−');

export const fixed = (value: number, places: number): string =>
  Number.isFinite(value) ? typeset(value.toFixed(places)) : NOTHING;

/** A whole number, with commas. */
export const count = (value: number): string => fixed(value, 0).replace(/\B(?=(\d{3})+$)/g, ',');

export const plural = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export const percent = (fraction: number): string =>
  fraction > 0 && fraction < 0.001 ? '< 0.1%' : `${fixed(100 * fraction, fraction < 0.1 ? 1 : 0)}%`;

/** To so many significant figures. */
export function figures(value: number, digits = 3): string {
  if (!Number.isFinite(value)) return NOTHING;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e9)) return typeset(value.toExponential(digits - 1).replace('+', ''));
  return size >= 10 ** digits - 0.5 ? count(value) : typeset(value.toPrecision(digits));
}

/** To the second significant figure of its error. */
export function toError(value: number, error: number): string {
  if (!(error > 0)) return figures(value, 6);
  const last = Math.floor(Math.log10(error)) - 1;
  if (last >= -9 && last <= 0) return fixed(value, -last);
  if (last > 0 && last < 6) return fixed(Math.round(value / 10 ** last) * 10 ** last, 0);
  return figures(value, Math.min(17, Math.max(1, Math.floor(Math.log10(Math.abs(value))) - last + 1)));
}

export const withError = ({ mean, sd }: { mean: number; sd: number }, scale = 1): string =>
  `${toError(scale * mean, scale * sd)} ± ${toError(scale * sd, scale * sd)}`;
