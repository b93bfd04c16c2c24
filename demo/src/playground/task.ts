import * as cobnut from 'cobnut';
import * as interferometry from 'cobnut/interferometry';
import { type Digest, digest, offerDraws, type Plottable, throttled } from '../engine/draws.js';
import { explained, readText } from '../engine/files.js';
import type { Page } from '../engine/messages.js';
import { literal, saveDraws, script } from '../engine/script.js';
import { parseData } from './data.js';

const MODULES = { cobnut, 'cobnut/interferometry': interferometry };
const MOST_ROWS = 100;
const MOST_PLOTTED_NUMBERS = 2e6;

/** Everything in the package is in scope already. The lines stay, so that an error's line number is right. */
const withoutImports = (code: string) =>
  code.replace(/^import\s*\{[\w\s,]*\}\s*from\s*['"]cobnut(\/interferometry)?['"];?/gm, (text) =>
    text.replace(/[^\n]/g, ''),
  );

async function evaluate(code: string, data: object): Promise<cobnut.AnyModel> {
  // The function's own heading takes two lines.
  const HEADING = 2;
  const scope = { ...cobnut, ...interferometry, data };
  const body = `return (async () => { 'use strict'; ${code}\n;return typeof model === 'undefined' ? undefined : model; })()\n//# sourceURL=model.js`;
  let model: cobnut.AnyModel | undefined;
  Error.stackTraceLimit = 50;
  try {
    model = await new Function(...Object.keys(scope), body)(...Object.values(scope));
  } catch (error) {
    const line = Number(/model\.js:(\d+)/.exec((error as Error)?.stack ?? '')?.[1]) - HEADING;
    const where = line > 0 ? `Line ${line} of the model` : 'The model';
    throw new Error(`${where}: ${error instanceof Error ? error.message : error}`);
  }
  if (!model) throw new Error('The code must define a model, as in: const model = new Model({ data });');
  return model;
}

function repeat(code: string, data: object, options: object): string {
  const words = new Set(code.match(/\w+/g));
  const imports = Object.fromEntries(
    Object.entries(MODULES).map(([from, module]) => [from, Object.keys(module).filter((name) => words.has(name))]),
  );
  imports.cobnut.push('sample', 'summary', 'toCSV');
  const build = `async function build() {\n${code.trim()}\nreturn model;\n}`;
  const sampling = `const run = await sample(await build(), ${literal(options)});`;
  return script(
    'model.mjs',
    imports,
    [`const data = ${literal(data)};`, build, sampling, saveDraws('run', 'draws.csv')].join('\n\n'),
  );
}

/** The first entries of a run, each as a site of its own, so that the page can plot any of them. */
function entries(run: cobnut.Run, rows: cobnut.SummaryRow[]): Plottable {
  const most = Math.max(4, Math.min(MOST_ROWS, MOST_PLOTTED_NUMBERS / (run.chains * run.nSamples)));
  const draws: Plottable = { trace: {}, sites: [], chains: run.chains, stats: { diverging: run.stats.diverging } };
  for (const [siteName, column] of Object.entries(run.trace)) {
    const { free = false, period } = run.sites.find((site) => site.name === siteName) ?? {};
    const size = [column[0]].flat().length;
    for (let index = 0; index < size && draws.sites.length < most; index++) {
      const { name } = rows[draws.sites.length];
      draws.sites.push({ name, shape: [], free, period });
      // A typed array crosses to the page many times faster, and plots take either.
      draws.trace[name] = Float64Array.from(column, (draw) => (typeof draw === 'number' ? draw : draw[index])) as never;
    }
  }
  return draws;
}

export async function checkData(file: File): Promise<string> {
  const text = await readText(file);
  explained(`${file.name} cannot be read`, () => parseData(text));
  return text;
}

interface Events {
  data(shapes: [name: string, length: number | undefined][], notes: string[]): void;
  result(digest: Digest, draws: Plottable, omitted: number): void;
}

export async function playground(
  input: { code: string; data: string; options: cobnut.SampleOptions },
  page: Page<Events>,
) {
  page.report('Building the model');
  const { data, notes } = explained('The data cannot be read', () => parseData(input.data));
  page.data(
    Object.entries(data).map(([name, value]) => [name, Array.isArray(value) ? value.length : undefined]),
    notes,
  );
  const code = withoutImports(input.code);
  const model = await evaluate(code, structuredClone(data));
  const report = throttled((fraction: number) => page.report('Sampling', fraction), 50);
  const run = await cobnut.sample(model, { ...input.options, onProgress: ({ fraction }) => report(fraction) });
  const whole = digest(run);
  const draws = entries(run, whole.rows);
  page.begin();
  page.result(
    { ...whole, rows: whole.rows.slice(0, draws.sites.length) },
    draws,
    whole.rows.length - draws.sites.length,
  );
  offerDraws(page, run, 'draws.csv');
  page.offer('Script', 'model.mjs', new Blob([repeat(code, data, input.options)]));
}
