// A binary fit in words and numbers.
import type { Trace, Values } from 'cobnut';
import { type Child, facts, table } from '../shell/dom.js';
import { figures, fixed, percent, withError } from '../shell/format.js';
import { headline, rowsByName } from '../shell/modes.js';
import { finding, findings } from '../shell/posterior.js';
import { moments } from '../shell/statistics.js';
import type { Comparison, Outcome, Solution } from './task.js';

/** For axes, in the order in which parameters are plotted. */
export const SYMBOLS: Record<string, string> = {
  dra: 'Δα (mas)',
  ddec: 'Δδ (mas)',
  flux: 'Flux ratio',
  'primary.diam': 'θ₁ (mas)',
  'secondary.diam': 'θ₂ (mas)',
};

/** What means something even with no companion. */
export const STAR_LABELS: Record<string, string> = {
  'primary.diam': 'Primary, θ₁ (mas)',
  'noise.vis_scale': 'V² error scale',
  'noise.phi_scale': 'Phase error scale',
  'likelihood.studentT': 'Student’s ν',
};

export const LABELS: Record<string, string> = {
  dra: 'Δα, East (mas)',
  ddec: 'Δδ, North (mas)',
  sep: 'Separation (mas)',
  pa: 'Position angle (°)',
  flux: 'Flux ratio',
  'secondary.diam': 'Companion, θ₂ (mas)',
  ...STAR_LABELS,
};

/** The parameters to plot: those that vary. */
export const plotted = (trace: Trace): string[] =>
  Object.keys(SYMBOLS).filter((name) => trace[name]?.some((value) => value !== trace[name][0]));

function truthText(truth: Values | undefined): string {
  if (!truth) return '';
  const { dra, ddec, flux } = truth as Record<string, number | undefined>;
  if (dra === undefined || ddec === undefined || flux === undefined) return ' The simulated star was single.';
  const angle = ((Math.atan2(dra, ddec) * 180) / Math.PI + 360) % 360;
  return ` The simulation had ${figures(100 * flux, 2)}% at ${figures(Math.hypot(dra, ddec), 4)} mas and ${fixed(angle, 1)}°.`;
}

function detectionTitle({ warnings, modes }: Outcome): string {
  const warns = (code: string) => warnings.some((warning) => warning.code === code);
  if (warns('poor-fit')) return 'two stars fit better than one, but do not meet the quoted errors';
  if (warns('ridge')) return 'a companion is detected, somewhere along a ridge';
  return `a companion is detected${modes[0].weight < 0.99 ? ', but its position is ambiguous' : ''}`;
}

export function verdict(
  outcome: Outcome,
  index: number,
  target: string | undefined,
  truth: Values | undefined,
): Child[] {
  const { detected, significance, logBayesFactor, maxSep, modes } = outcome;
  const rows = rowsByName(modes[index].digest);
  const quoted = (name: string, unit: string, scale = 1) =>
    rows[name]?.sd ? `${withError(rows[name], scale)}${unit}` : '';
  const evidence = `${fixed(significance, 1)}σ after allowing for every position out to ${figures(maxSep)} mas, and ln B = ${fixed(logBayesFactor, 1)}.`;
  const subject = target ? `${target}: ` : '';
  const opening = (text: string) => subject + (target ? text : text[0].toUpperCase() + text.slice(1));
  const diameter = { 'Primary’s diameter': quoted('primary.diam', ' mas') };
  const known = (entries: Record<string, string>) =>
    facts(Object.fromEntries(Object.entries(entries).filter(([, text]) => text)));
  if (!detected) {
    const detail = `The best candidate reaches ${evidence} A detection needs 3σ and ln B above 5.`;
    return [headline(opening('no companion is detected'), detail + truthText(truth)), known(diameter)];
  }
  const which =
    modes.length > 1
      ? ` This is solution ${index + 1} of ${modes.length}, with probability ${percent(modes[index].weight)}.`
      : '';
  const magnitudes = moments((modes[index].draws.trace.flux as number[]).map((flux) => -2.5 * Math.log10(flux)));
  return [
    headline(
      opening(detectionTitle(outcome)),
      `It reaches ${evidence}${which}${truthText(truth)}${outcome.warnings.length > 0 ? ' Read the warnings below before quoting it.' : ''}`,
    ),
    known({
      Separation: quoted('sep', ' mas'),
      'Position angle': quoted('pa', '°'),
      'Flux ratio': quoted('flux', '%', 100),
      Contrast: `${withError(magnitudes)} mag`,
      ...diameter,
    }),
  ];
}

export function comparisonTable({ draws }: Solution, { laplace, flow, khat }: Comparison): Child[] {
  const traces = [draws.trace, laplace, flow];
  const rows = plotted(draws.trace).map((name) => [
    SYMBOLS[name],
    ...traces.map((trace) => withError(moments(trace[name] as number[]))),
  ]);
  const measure = khat === -Infinity ? 'It is exact' : `Its k̂ is ${fixed(khat, 2)}`;
  return [
    table('Three estimates of the posterior', ['Parameter', 'NUTS', 'Laplace', 'Flow'], rows),
    findings(
      khat <= 0.7
        ? finding('good', `The flow covers this peak. ${measure}, and up to 0.7 is usable.`)
        : finding('warning', `The flow misses part of this peak. ${measure}, above 0.7, so quote NUTS.`),
    ),
  ];
}
