// The separate solutions of a fit, of which the reader looks at one at a time.
import type { SummaryRow, Warning } from 'cobnut';
import type { Digest } from '../engine/draws.js';
import { element, table } from './dom.js';
import { percent } from './format.js';
import { cautions, findings, samplerFindings, summaryTable } from './posterior.js';

/** A ranked table, with a button for each mode if there is a choice. */
export function modeTable<Mode extends { weight: number }>(
  modes: readonly Mode[],
  columns: Record<string, (mode: Mode) => string>,
  choose: (index: number) => void,
): HTMLElement {
  const rows = modes.map((mode, index) => {
    const button = element('input', { type: 'radio', name: 'mode', 'aria-label': `Show solution ${index + 1}` });
    button.checked = index === 0;
    button.onchange = () => choose(index);
    const rank = element('label', { class: 'check' }, modes.length > 1 && button, String(index + 1));
    return [rank, percent(mode.weight), ...Object.values(columns).map((cell) => cell(mode))];
  });
  return table('Solutions, the most probable first', ['Solution', 'Probability', ...Object.keys(columns)], rows);
}

export const rowsByName = ({ rows }: Digest): Record<string, SummaryRow | undefined> =>
  Object.fromEntries(rows.map((row) => [row.name, row]));

/** The rows that have a label, in the labels' order. A label of `gamma` serves for `gamma.HARPS` too. */
export function labelledTable({ rows }: Digest, labels: Record<string, string>): HTMLElement {
  const labelled = Object.entries(labels).flatMap(([name, label]) =>
    rows.flatMap((row) => {
      if (row.name === name) return [{ ...row, name: label }];
      return row.name.startsWith(`${name}.`) ? [{ ...row, name: `${label}, ${row.name.slice(name.length + 1)}` }] : [];
    }),
  );
  return summaryTable(labelled, (row) => row.name);
}

/** The sampler's advice on divergences is for whoever wrote the model. */
export function forObservers(warnings: readonly Warning[]): Warning[] {
  const advice = 'A few do little harm; with many, the error bars may be too small.';
  return warnings.map(({ code, message }) => ({
    code,
    message: code === 'divergences' ? `${message.split('. ')[0]}. ${advice}` : message,
  }));
}

/** What the whole fit warns of, and then how the sampler fared in one mode. */
export function fitFindings(
  warnings: readonly Warning[],
  modes: readonly { digest: Digest }[],
  index: number,
): HTMLElement {
  const sampling = new Set(modes.flatMap(({ digest }) => digest.warnings.map(({ code }) => code)));
  const { digest } = modes[index];
  return findings(
    ...cautions(warnings.filter(({ code }) => !sampling.has(code))),
    ...samplerFindings({ ...digest, warnings: forObservers(digest.warnings) }),
  );
}

export const headline = (title: string, detail: string): HTMLElement =>
  element('div', {}, element('h2', {}, title), element('p', {}, detail));
