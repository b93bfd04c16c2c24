import { flatten, mapValues, type Numbers, rowsOf } from '../core/arrays.js';
import { refuse, show, type Warning } from '../core/errors.js';
import { anything, checked, isRecord, positive, type Rules } from '../core/options.js';
import { call } from '../core/wasm.js';

/** A sample is one (u, v, λ), all in metres. An array that is the same throughout may be given as one number. */
export interface OIArrays {
  u: Numbers;
  v: Numbers;
  wavel: Numbers;
  /** V² and its error, for the first so many samples. The other samples are only legs of triangles. */
  vis?: Numbers;
  dVis?: Numbers;
  /** Closure phases and their errors, in radians. */
  phi?: Numbers;
  dPhi?: Numbers;
  /** The samples `[ab, bc, ac]` of each closure phase. */
  triangles?: Numbers;
  /** Each sample's channel width, in metres. With it, models are smeared. */
  bandwidth?: Numbers;
  mjd?: Numbers;
  /** A number for each exposure. Gains and closure offsets are shared within one. */
  frame?: Numbers;
  /** Tells apart channels of a frame that have the same wavelength. */
  channel?: Numbers;
  /** The two stations of each sample; the baseline runs from the first to the second. */
  stations?: Numbers;
}

/** Linear combinations of log amplitudes and phases, such as AMI's. */
export interface ModeArrays extends Pick<OIArrays, 'u' | 'v' | 'wavel'> {
  /** A row for each mode, which acts on ln|V| of every sample and then on arg V. */
  operator: Numbers;
  values: Numbers;
  errors: Numbers;
}

/** What became of the V², or of the closure phases. Counts are before binning, except `kept`. */
export interface Tally {
  total: number;
  kept: number;
  flagged: number;
  notFinite: number;
  badError: number;
  badBaseline: number;
  outsideWavelengths: number;
  duplicated: number;
}

export interface LoadReport {
  targets: string[];
  instruments: string[];
  vis: Tally;
  phi: Tally;
  /** Tables, targets and instruments that were not used. */
  ignored: string[];
  warnings: Warning[];
}

/** @internal Data as the core returns them. */
export class Described {
  constructor(
    readonly arrays: Record<string, Float64Array>,
    readonly nIndependent: number,
    readonly report?: LoadReport,
  ) {}
}

const ARRAYS = [
  'u',
  'v',
  'wavel',
  'vis',
  'dVis',
  'phi',
  'dPhi',
  'triangles',
  'bandwidth',
  'mjd',
  'frame',
  'channel',
  'stations',
  'operator',
  'values',
  'errors',
];
// The derived members are accepted too, so that `new OIData({ ...data, dVis })` works.
const rules = Object.fromEntries([...ARRAYS, 'nVis', 'nPhi', 'nIndependent', 'report'].map((name) => [name, anything]));

/** @internal The flat arrays of an `OIData`, or of a clone of one. */
export function arraysOf(owner: string, data: OIArrays): Record<string, Float64Array> {
  if (!isRecord(data) || data.u === undefined)
    refuse(`${owner} needs interferometric data with u, v and wavel, but got ${show(data)}`);
  const given = Object.entries(checked(owner, data, rules as Rules<OIArrays>)).filter(([name]) =>
    ARRAYS.includes(name),
  );
  return mapValues(Object.fromEntries(given), (array, name) =>
    array instanceof Float64Array ? array.slice() : flatten(`${owner}: ${name}`, array, { allowNaN: true }).values,
  );
}

function fromArrays(given: OIArrays): Described {
  const before = arraysOf('OIData', given);
  const { arrays, nIndependent } = call<Described>('observations', before);
  const tally = (name: 'vis' | 'phi'): Tally => {
    const [total, kept] = [before[name]?.length ?? 0, arrays[name].length];
    const notFinite = before[name]?.filter((value) => !Number.isFinite(value)).length ?? 0;
    return {
      total,
      kept,
      notFinite,
      badError: total - kept - notFinite,
      flagged: 0,
      badBaseline: 0,
      outsideWavelengths: 0,
      duplicated: 0,
    };
  };
  const [vis, phi] = [tally('vis'), tally('phi')];
  const message = `${vis.total - vis.kept} V² and ${phi.total - phi.kept} closure phases were left out, since they are not finite or have no positive error.`;
  const warnings = vis.kept + phi.kept < vis.total + phi.total ? [{ code: 'dropped-data', message }] : [];
  return new Described(arrays, nIndependent, { targets: [], instruments: [], vis, phi, ignored: [], warnings });
}

/** Squared visibilities and closure phases, or linear modes. A structured clone serves wherever one is asked for. */
export class OIData {
  declare readonly u: Float64Array;
  declare readonly v: Float64Array;
  declare readonly wavel: Float64Array;
  declare readonly vis: Float64Array;
  declare readonly dVis: Float64Array;
  declare readonly phi: Float64Array;
  declare readonly dPhi: Float64Array;
  declare readonly triangles: number[][];
  declare readonly bandwidth?: Float64Array;
  declare readonly mjd?: Float64Array;
  declare readonly frame?: Float64Array;
  declare readonly channel?: Float64Array;
  declare readonly stations?: number[][];
  /** Row-major, and only in data made of modes. */
  declare readonly operator?: Float64Array;
  declare readonly values?: Float64Array;
  declare readonly errors?: Float64Array;
  declare readonly nVis: number;
  declare readonly nPhi: number;
  /** Closure phases that share baselines count for less than one each. */
  declare readonly nIndependent: number;
  /** For data that were read from files or given as arrays. */
  declare readonly report?: LoadReport;

  constructor(arrays: OIArrays);
  /** @internal */
  constructor(described: Described);
  constructor(given: OIArrays | Described) {
    const { arrays, nIndependent, report } = given instanceof Described ? given : fromArrays(given);
    Object.assign(this, arrays, {
      triangles: rowsOf(arrays.triangles, 3),
      nVis: arrays.vis.length,
      nPhi: arrays.phi.length,
      nIndependent,
    });
    if (arrays.stations) this.stations = rowsOf(arrays.stations, 2);
    if (report) this.report = report;
  }

  static fromModes(modes: ModeArrays): OIData {
    if (!isRecord(modes) || modes.values === undefined)
      refuse('OIData.fromModes needs u, v, wavel, operator, values and errors');
    return new OIData(modes);
  }
}

/** @internal */
export const adopt = ({ arrays, nIndependent }: Described, report?: LoadReport): OIData =>
  new OIData(new Described(arrays, nIndependent, report));

/** The data of each epoch, in order. Epochs are more than `gap` days apart; half a day by default. */
export function splitByEpoch(data: OIArrays, options: { gap?: number } = {}): OIData[] {
  const { gap = 0.5 } = checked('splitByEpoch', options, { gap: positive });
  return call<Described[]>('splitByEpoch', { data: arraysOf('splitByEpoch', data), gap }).map((epoch) => adopt(epoch));
}
