// A source with fixed numbers, seen in data.
import { mapValues } from '../core/arrays.js';
import { check, checked, nonNegative, randomSeed, seedRule } from '../core/options.js';
import { call } from '../core/wasm.js';
import { arraysOf, type OIArrays, OIData } from './data.js';
import { bindErrors, type ErrorModel, errorModelRules } from './errors.js';
import { Binder } from './parameters.js';
import { type Source, sourceRule } from './sources.js';

type BlockName = 'vis' | 'phi' | 'modes';
type Evaluation = Partial<Record<BlockName, { chi2: number; logLikelihood: number; prediction: Float64Array }>> & {
  re: Float64Array;
  im: Float64Array;
};

function statement(owner: string, source: Source, data: OIArrays, errors: ErrorModel) {
  check(`${owner}: the source`, source, sourceRule);
  const binder = new Binder(owner);
  return {
    source: source.describe(binder, ''),
    data: arraysOf(owner, data),
    ...bindErrors(binder, '', checked(owner, errors, errorModelRules)),
  };
}

function totals(
  owner: string,
  field: 'chi2' | 'logLikelihood',
  source: Source,
  data: OIArrays | readonly OIArrays[],
  errors: ErrorModel,
) {
  const each = [data]
    .flat()
    .map((dataset) => call<Evaluation>('evaluateScene', statement(owner, source, dataset, errors)));
  const [vis, phi, modes] = (['vis', 'phi', 'modes'] as const).map((block) =>
    each.reduce((sum, blocks) => sum + (blocks[block]?.[field] ?? 0), 0),
  );
  return { vis, phi, total: vis + phi + modes };
}

/** χ² with closure phases correlated. That of modes is in `total` alone. */
export function chi2(
  source: Source,
  data: OIArrays | readonly OIArrays[],
  errors: ErrorModel = {},
): { vis: number; phi: number; total: number } {
  return totals('chi2', 'chi2', source, data, errors);
}

export function logLikelihood(source: Source, data: OIArrays | readonly OIArrays[], errors: ErrorModel = {}): number {
  return totals('logLikelihood', 'logLikelihood', source, data, errors).total;
}

export interface Prediction {
  /** To set beside the data's arrays of the same names. Those that the data lack are empty. */
  vis: Float64Array;
  phi: Float64Array;
  values: Float64Array;
  /** The complex visibility of every sample. */
  re: Float64Array;
  im: Float64Array;
}

export function predict(source: Source, data: OIArrays, errors: ErrorModel = {}): Prediction {
  const { vis, phi, modes, re, im } = call<Evaluation>('evaluateScene', {
    ...statement('predict', source, data, errors),
    predict: true,
  });
  const blocks = mapValues({ vis, phi, values: modes }, (block) => block?.prediction ?? new Float64Array());
  return { vis: blocks.vis, phi: blocks.phi, values: blocks.values, re, im };
}

export interface SimulateOptions extends ErrorModel {
  seed?: number;
  /** Multiplies the noise, but not the stated errors; 0 gives the prediction itself. */
  noiseScale?: number;
}

/** What a source would give with the coverage and errors of some data. */
export function simulate(source: Source, coverage: OIArrays, options: SimulateOptions = {}): OIData {
  const {
    seed = randomSeed(),
    noiseScale = 1,
    ...errors
  } = checked('simulate', options, { seed: seedRule, noiseScale: nonNegative, ...errorModelRules });
  const scene = statement('simulate', source, new OIData(coverage), errors);
  const { vis, phi, modes } = call<Partial<Record<BlockName, Float64Array>>>('simulate', {
    ...scene,
    seed,
    noiseScale,
  });
  return new OIData({ ...scene.data, vis, phi, values: modes } as unknown as OIArrays);
}
