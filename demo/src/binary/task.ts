import { LogUniform, laplaceSamples, type Trace, type Values, variational, type Warning } from 'cobnut';
import {
  type BinaryFit,
  type BinaryOptions,
  binarySource,
  contrastLimits,
  fitBinary,
  type LimitOptions,
  type OIData,
  type Prediction,
  predict,
} from 'cobnut/interferometry';
import type { Limits, Measurements, Pixels } from 'cobnut/plot';
import {
  type Digest,
  digest,
  liveDraws,
  offerDraws,
  type Plottable,
  plottable,
  spreadDraws,
  throttled,
} from '../engine/draws.js';
import { exampleNamed } from '../engine/examples.js';
import { beginning, type Page } from '../engine/messages.js';
import { type Loaded, measurementsOf, type Observed, observe, type Selection } from '../engine/observations.js';
import { parsePriors, priorsOf } from '../engine/priors.js';
import { Code, literal, saveDraws, script } from '../engine/script.js';

const MAKERS = import.meta.glob<() => { data: OIData; truth: Values }>('./examples/*.ts', {
  eager: true,
  import: 'example',
});
const SOURCES = import.meta.glob<string>('./examples/*.ts', { eager: true, import: 'default', query: '?raw' });

interface Input {
  source: { files: File[] } | { example: string };
  selection: Selection;
  priors: Record<string, string>;
  field: Pick<BinaryOptions, 'maxSep' | 'smearing' | 'systematics'>;
  likelihood: 'auto' | 'normal' | 'heavy';
  sampler: Pick<BinaryOptions, 'chains' | 'nSamples' | 'nWarmup' | 'seed'>;
  limits: Pick<LimitOptions, 'sigma' | 'method'>;
}

export interface Solution {
  dra: number;
  ddec: number;
  sep: number;
  pa: number;
  flux: number;
  weight: number;
  digest: Digest;
  draws: Plottable;
}

export interface Outcome
  extends Pick<BinaryFit, 'detected' | 'significance' | 'logBayesFactor' | 'maxSep' | 'warnings'> {
  map: Pixels;
  modes: Solution[];
  priors: Record<string, string>;
}

export interface Comparison {
  laplace: Trace;
  flow: Trace;
  khat: number;
}

interface Events {
  choices(targets: string[], instruments: string[]): void;
  loaded(loaded: Loaded, truth: Values | undefined): void;
  map(map: Pixels): void;
  draws(draws: { trace: Trace }): void;
  outcome(outcome: Outcome): void;
  /** Some draws of each mode, seen in the data that were fitted. */
  predictions(data: Measurements, byMode: Pick<Prediction, 'vis' | 'phi'>[][]): void;
  comparison(comparison: Comparison | Warning): void;
  limits(limits: Limits): void;
}

const STAGES = { search: 'Searching the field', fit: 'Refining the peaks', sample: 'Sampling' };
const pixelsOf = ({ values, npix, pixelScale }: Pixels): Pixels => ({ values, npix, pixelScale });

function repeat(observed: Observed<Values>, { field, likelihood, sampler, limits, priors }: Input): string {
  const parsed = parsePriors(priors);
  const shared = { ...field, priors: parsed.code };
  const tails = { auto: undefined, normal: 'normal', heavy: { studentT: new Code('new LogUniform(1, 100)') } }[
    likelihood
  ];
  const imports = {
    cobnut: [...parsed.imports, ...(likelihood === 'heavy' ? ['LogUniform'] : []), 'summary', 'toCSV'],
    'cobnut/interferometry': [...observed.imports.interferometry, 'contrastLimits', 'fitBinary'],
    'node:fs': observed.imports.fs,
  };
  return script(
    'binary.mjs',
    imports,
    `${observed.code}

const result = await fitBinary(data, ${literal({ ...shared, likelihood: tails, ...sampler })});
console.log(result.detected ? 'Detected' : 'Not detected', \`at \${result.significance.toFixed(1)} sigma\`);
${saveDraws('result.run', 'binary.csv')}

const limits = await contrastLimits(data, ${literal({ ...shared, ...limits })});
console.log(\`The deepest limit is \${Math.max(...limits.curve.deltaMag).toFixed(2)} mag\`);`,
  );
}

/** It is placed at its posterior mean, as the page quotes it. */
function solutionOf({ weight, run }: BinaryFit['modes'][number]): Solution {
  const whole = digest(run);
  const { dra, ddec, sep, pa, flux } = Object.fromEntries(whole.rows.map(({ name, mean }) => [name, mean]));
  return { dra, ddec, sep, pa, flux, weight, digest: whole, draws: plottable(run) };
}

async function compare({ model, modes: [{ fit }], seed }: BinaryFit): Promise<Comparison | Warning> {
  try {
    const [laplace, flow] = await Promise.all([
      laplaceSamples(model, fit, { nSamples: 2000, seed }),
      variational(model, { start: fit, seed }),
    ]);
    return { laplace: laplace.samples, flow: flow.samples, khat: flow.info.khat };
  } catch (error) {
    // The posterior stands without its approximations.
    return { code: 'no-comparison', message: `The approximations could not be made: ${(error as Error).message}` };
  }
}

export async function binary(input: Input, page: Page<Events>): Promise<void> {
  page.report('Reading the data');
  const { priors } = parsePriors(input.priors);
  const source = 'files' in input.source ? input.source.files : exampleNamed(input.source.example, MAKERS, SOURCES);
  const observed = await observe(source, input.selection, page.choices);
  const { data } = observed;
  const begin = beginning(page, () => page.loaded(observed.loaded, observed.truth));

  const showMap = throttled((map: Pixels) => page.map(pixelsOf(map)), 250);
  const report = throttled(page.report, 50);
  const onDraws = liveDraws(page.draws);
  const likelihood = input.likelihood === 'heavy' ? { studentT: new LogUniform(1, 100) } : input.likelihood;
  const result = await fitBinary(data, {
    ...input.field,
    ...input.sampler,
    priors,
    likelihood,
    // A small fit is over before more workers could start. The result is the same.
    workers: data.u.length * (input.sampler.nSamples ?? 1000) < 2e5 ? 0 : undefined,
    onDraws: (batch) => batch.mode === 0 && onDraws(batch),
    onProgress({ stage, fraction, map }) {
      begin();
      report(STAGES[stage], 0.75 * fraction);
      if (map) showMap(map);
    },
  });
  begin();
  const { detected, significance, logBayesFactor, maxSep, warnings } = result;
  const modes = result.modes.map(solutionOf);
  page.outcome({
    detected,
    significance,
    logBayesFactor,
    maxSep,
    warnings,
    modes,
    map: pixelsOf(result.map),
    priors: priorsOf(result.model),
  });
  offerDraws(page, result.run, 'binary.csv');
  page.offer('Script', 'binary.mjs', new Blob([repeat(observed, input)]));
  if (observed.oifits) page.offer('Example (OIFITS)', 'example.oifits', observed.oifits);

  const count = result.data.u.length > 5000 ? 3 : 12;
  const predictions = result.modes.map(({ run }) =>
    spreadDraws(run.trace, count).map((values) => {
      const { vis, phi } = predict(binarySource(values), result.data, { smearing: input.field.smearing });
      return { vis, phi };
    }),
  );
  page.predictions(measurementsOf(result.data), predictions);

  const onProgress = ({ fraction = 0 }) => report('Finding the contrast limits', 0.75 + 0.15 * fraction);
  const { curve, sigma, removed } = await contrastLimits(data, { ...input.field, ...input.limits, priors, onProgress });
  page.limits({ curve, sigma, removed: removed && { sep: modes[0].sep, flux: modes[0].flux } });
  if (!detected) return;
  page.report('Training a flow', 0.9);
  page.comparison(await compare(result));
}
