import type { Run, Values, Warning } from 'cobnut';
import { fitOrbit, type OrbitPrediction, orbitDraws, predictOrbit, type VelocitySeries } from 'cobnut/interferometry';
import type { PlottedPositions, PlottedVelocities } from 'cobnut/plot';
import { type Digest, digest, offerDraws, type Plottable, plottable, throttled } from '../engine/draws.js';
import { beginning, type Page } from '../engine/messages.js';
import { parsePriors } from '../engine/priors.js';
import { Code, literal, saveDraws, script } from '../engine/script.js';
import { example } from './examples.js';
import { type Contents, contentsOf, joined, tablesOf } from './tables.js';

interface Input {
  source: { files: File[] } | { example: string };
  priors: Record<string, string>;
  sampler: { chains?: number; nSamples?: number; nWarmup?: number; seed: number };
}

export interface Solution {
  weight: number;
  values: Record<string, number>;
  digest: Digest;
  draws: Plottable;
  tracks: OrbitPrediction[];
  curves: OrbitPrediction[];
  positions?: PlottedPositions;
  velocities: PlottedVelocities[];
}

export interface TableReport {
  name: string;
  positions: number;
  primary: number;
  secondary: number;
}

interface Events {
  loaded(tables: TableReport[], positions: PlottedPositions | undefined, truth: Values | undefined): void;
  outcome(modes: Solution[], warnings: Warning[]): void;
}

const STAGES = {
  search: 'Searching for the period',
  refine: 'Refining the peaks',
  sample: 'Sampling',
};

/** Phases through one orbit that are even in eccentric anomaly, and so are dense where the motion is fast. */
function phasesOf(ecc: number): Float64Array {
  const STEPS = 128;
  return Float64Array.from(
    { length: STEPS + 1 },
    (_, i) => i / STEPS - (ecc * Math.sin((2 * Math.PI * i) / STEPS)) / (2 * Math.PI),
  );
}

const oneOrbit = ({ ecc, t_peri, period }: Record<string, number>) =>
  phasesOf(ecc).map((phase) => t_peri + phase * period);

function solutionOf(
  run: Run,
  values: Record<string, number>,
  positions: Contents['positions'],
  velocities: VelocitySeries<number[]>[],
) {
  const draws = orbitDraws(run, 40) as Record<string, number>[];
  // With several instruments, each one's own zero is taken off.
  const gammaOf = ({ instrument }: VelocitySeries) => ('gamma' in values ? 0 : (values[`gamma.${instrument}`] ?? 0));
  return {
    values,
    digest: digest(run),
    draws: plottable(run),
    tracks: positions ? draws.map((draw) => predictOrbit(draw, oneOrbit(draw))) : [],
    // Phases count from the best orbit's periastron, as the data's do, since in a round orbit each draw has its own.
    curves:
      velocities.length > 0
        ? draws.slice(0, 20).map((draw) => ({
            ...predictOrbit(draw, oneOrbit({ ...values, period: draw.period })),
            phase: phasesOf(values.ecc),
          }))
        : [],
    positions: positions && { ...positions, predicted: predictOrbit(values, positions.mjd) },
    velocities: velocities.map((series) => ({
      ...series,
      rv: series.rv.map((rv) => rv - gammaOf(series)),
      predicted: predictOrbit(values, series.mjd),
    })),
  };
}

/** The tables are small, so the script holds them and needs no other file. */
function repeat(tables: Contents[], { priors, sampler }: Input): string {
  const parsed = parsePriors(priors);
  const having = (kind: 'positions' | 'velocities') =>
    tables.flatMap((table, i) => (table[kind] ? [`tables[${i}]`] : []));
  const [withPositions, withVelocities] = [having('positions'), having('velocities')];
  const asLines = ({ text }: Contents) =>
    `  [\n${text
      .split('\n')
      .map((line) => `    ${literal(line)},\n`)
      .join('')}  ].join('\\n'),\n`;
  const lines = [`const tables = [\n${tables.map(asLines).join('')}];`];
  if (withPositions.length > 0) {
    lines.push(
      `const parts = [${withPositions.join(', ')}].map((text) => skyOffsets(readPositions(text)));`,
      'const positions = Object.fromEntries(Object.keys(parts[0]).map((name) => [name, parts.flatMap((part) => part[name])]));',
    );
  }
  if (withVelocities.length > 0)
    lines.push(`const velocities = [${withVelocities.join(', ')}].flatMap((text) => readVelocities(text));`);
  const data = {
    positions: withPositions[0] && new Code('positions'),
    velocities: withVelocities[0] && new Code('velocities'),
  };
  lines.push(
    '',
    `const result = await fitOrbit(${literal(data)}, ${literal({ priors: parsed.code, ...sampler })});`,
    saveDraws('result.run', 'orbit.csv'),
  );
  const imports = {
    cobnut: [...parsed.imports, 'summary', 'toCSV'],
    'cobnut/interferometry': ['fitOrbit', 'readPositions', 'readVelocities', 'skyOffsets'],
  };
  return script('orbit.mjs', imports, lines.join('\n'));
}

function reportOf({ name, positions, velocities = [] }: Contents): TableReport {
  const rows = (star: string) =>
    velocities.reduce((sum, series) => sum + (series.star === star ? series.mjd.length : 0), 0);
  return { name, positions: positions?.mjd.length ?? 0, primary: rows('primary'), secondary: rows('secondary') };
}

export async function orbit(input: Input, page: Page<Events>): Promise<void> {
  page.report('Reading the tables');
  const { priors } = parsePriors(input.priors);
  const given =
    'files' in input.source
      ? { tables: await tablesOf(input.source.files), truth: undefined }
      : await example(input.source.example);
  const tables = given.tables.map(contentsOf);
  const parts = tables.flatMap((table) => table.positions ?? []);
  const positions = parts.length > 0 ? joined(parts) : undefined;
  const velocities = tables.flatMap((table) => table.velocities ?? []);
  const begin = beginning(page, () => page.loaded(tables.map(reportOf), positions, given.truth));
  const report = throttled(page.report, 50);
  const result = await fitOrbit(
    { positions, velocities: velocities.length > 0 ? velocities : undefined },
    {
      priors,
      ...input.sampler,
      onProgress({ stage, fraction }) {
        begin();
        report(STAGES[stage], fraction);
      },
    },
  );
  begin();
  const modes = result.modes.map(({ weight, run, values }) => ({
    weight,
    ...solutionOf(run, values as Record<string, number>, positions, velocities),
  }));
  page.outcome(modes, result.warnings);
  offerDraws(page, result.run, 'orbit.csv');
  page.offer('Script', 'orbit.mjs', new Blob([repeat(tables, input)]));
  if (given.truth) for (const { name, text } of tables) page.offer(`Example ${name.replace('.csv', '')}`, name, text);
}
