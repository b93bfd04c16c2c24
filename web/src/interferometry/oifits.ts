import { flatten, type Numbers } from '../core/arrays.js';
import { anything, checked, either, flag, listOf, text, whole } from '../core/options.js';
import { call } from '../core/wasm.js';
import { adopt, arraysOf, type Described, type LoadReport, type OIArrays, type OIData } from './data.js';
import { type Bytes, contents } from './files.js';

export interface ReadOptions {
  /** Needed if the files hold several. A list is pooled as one star. */
  target?: string | readonly string[];
  /** By default every instrument, less any fringe tracker beside science data. */
  insname?: string | readonly string[];
  /** `[shortest, longest]` in metres, or a list of such ranges. */
  wavelengths?: Numbers;
  /** Averages this many neighbouring channels. */
  bin?: number;
  /** For instruments whose phases have the other sign. */
  flipPhases?: boolean;
}

/** Reads the V² and closure phases of OIFITS 1 or 2 files as one dataset. Its `report` says what was left out. */
export function readOIFITS(
  bytes: Bytes | readonly Bytes[],
  options: ReadOptions = {},
): OIData & { report: LoadReport } {
  const names = either(text, listOf(text));
  const rules = { target: names, insname: names, wavelengths: anything, bin: whole(1), flipPhases: flag };
  const { target = [], insname = [], wavelengths = [], bin = 1, flipPhases } = checked('readOIFITS', options, rules);
  const { data, report } = call<{ data: Described; report: LoadReport }>('readOIFITS', {
    files: contents('readOIFITS', bytes),
    targets: [target].flat(),
    instruments: [insname].flat(),
    wavelengths: flatten('readOIFITS: wavelengths', wavelengths).values,
    bin,
    flipPhases,
  });
  report.vis.kept = data.arrays.vis.length;
  report.phi.kept = data.arrays.phi.length;
  return adopt(data, report) as OIData & { report: LoadReport };
}

/** The names that `readOIFITS` can choose among. */
export function inspectOIFITS(bytes: Bytes | readonly Bytes[]): { targets: string[]; instruments: string[] } {
  return call('inspectOIFITS', contents('inspectOIFITS', bytes));
}

/** An OIFITS 1 file that reads back as the same data. */
export function writeOIFITS(
  data: OIArrays & { report?: LoadReport },
  options: { target?: string } = {},
): Uint8Array<ArrayBuffer> {
  const arrays = arraysOf('writeOIFITS', data);
  const { target = data.report?.targets[0] ?? 'UNKNOWN' } = checked('writeOIFITS', options, { target: text });
  return call('writeOIFITS', { data: arrays, target });
}
