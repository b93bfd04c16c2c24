// A run in a table and in plain words.
import type { SummaryRow, Warning } from 'cobnut';
import type { Digest } from '../engine/draws.js';
import { type Child, element, table } from './dom.js';
import { count, fixed, plural, toError } from './format.js';

export function summaryTable(rows: readonly SummaryRow[], name: (row: SummaryRow) => Child): HTMLElement {
  return table(
    'Summary of the posterior',
    ['Parameter', 'Mean', 'sd', '5%', '95%', 'ESS', 'R-hat'],
    rows.map((row) => [
      name(row),
      ...[row.mean, row.sd, row.q5, row.q95].map((value) => toError(value, row.sd)),
      count(row.essBulk),
      fixed(row.rhat, 3),
    ]),
  );
}

export const finding = (kind: 'good' | 'warning' | 'neutral', text: string): HTMLElement =>
  element('li', { class: kind }, element('span', { class: 'unseen' }, kind === 'warning' ? 'Warning: ' : ''), text);

export const findings = (...items: Child[]): HTMLElement => element('ul', { class: 'findings' }, ...items);

/** The library's advice names its options. Here they are boxes with labels. */
const ON_THE_PAGE: [RegExp, string][] = [
  [/use contrastLimits/, 'quote the contrast limits'],
  [/npix × pixelScale/g, 'number of pixels, or larger pixels'],
  [/method 'nuts'/g, 'NUTS'],
  [/Raise nSamples, and maxTreeDepth if draws reach it/, 'Take more draws'],
  [/maxSep/g, 'the field radius'],
  [/targetAcceptance/g, 'the target acceptance'],
  [
    /fit each part of splitByEpoch, or use fitOrbit/,
    'fit each night by itself, and take the positions to the Orbit page',
  ],
];

const reworded = (message: string) => ON_THE_PAGE.reduce((text, [name, words]) => text.replace(name, words), message);

export const cautions = (warnings: readonly Warning[]): HTMLElement[] =>
  [...new Set(warnings.map(({ message }) => message))].map((message) => finding('warning', reworded(message)));

/** Each of the sampler's checks, as its warning if it failed and otherwise as what it showed. */
export function samplerFindings({ chains, nSamples, worstRhat, leastEss, stepsPerDraw, nDivergent, warnings }: Digest) {
  const passed = (code: string, text: string) => warnings.every((each) => each.code !== code) && finding('good', text);
  const who = chains > 1 ? `The ${chains} chains` : 'The two halves of the chain';
  return [
    ...cautions(warnings),
    worstRhat < 1.05 &&
      passed('high-rhat', `${who} agree with each other: the largest R-hat is ${fixed(worstRhat, 3)}.`),
    leastEss > 0 &&
      passed(
        'low-ess',
        `The ${plural(chains * nSamples, 'draw')} are worth at least ${leastEss < chains * nSamples ? count(leastEss) : 'as many'} independent ones.`,
      ),
    nDivergent === 0 &&
      finding('good', `No trajectory diverged, and a draw took ${fixed(stepsPerDraw, 1)} steps on average.`),
  ];
}
