// Interferometric data, from an example or from the reader's files.
import { inspectOIFITS, type OIData, type ReadOptions, readOIFITS, writeOIFITS } from 'cobnut/interferometry';
import type { Measurements } from 'cobnut/plot';
import type { Example } from './examples.js';
import { explained, readBytes } from './files.js';
import { literal } from './script.js';

export type Selection = Omit<ReadOptions, 'target' | 'insname'> & { target?: string; insname?: string };

export interface Loaded {
  /** Empty for an example. */
  filenames: string[];
  targets: string[];
  instruments: string[];
  target: string;
  measurements: Measurements;
  nIndependent: number;
  report: NonNullable<OIData['report']>;
}

const MOST_MEGABYTES = 512;

export const measurementsOf = ({ u, v, wavel, vis, dVis, phi, dPhi, triangles }: OIData): Measurements => ({
  u,
  v,
  wavel,
  vis,
  dVis,
  phi,
  dPhi,
  triangles,
});

/** The files' bytes. One that is not OIFITS is refused by its name. */
async function contentsOf(files: File[]): Promise<Uint8Array[]> {
  if (files.reduce((sum, file) => sum + file.size, 0) > MOST_MEGABYTES * 2 ** 20) {
    throw new Error(`The files are past the limit of ${MOST_MEGABYTES} MB.`);
  }
  const contents = await Promise.all(files.map((file) => readBytes(file, MOST_MEGABYTES)));
  for (const [i, bytes] of contents.entries()) explained(`${files[i].name} cannot be read`, () => inspectOIFITS(bytes));
  return contents;
}

/** Choices that the files do not have are left over from others, and are dropped. */
function read(contents: Uint8Array[], what: string, wanted: Selection) {
  const { targets, instruments } = inspectOIFITS(contents);
  const target = targets.find((each) => each === wanted.target) ?? targets[0];
  const selection = {
    ...wanted,
    target: targets.length > 1 ? target : undefined,
    insname: instruments.find((each) => each === wanted.insname),
  };
  const data = explained(`${what} cannot be used`, () => readOIFITS(contents, selection));
  return { data, selection, targets, instruments, target };
}

const named = (files: File[]) => (files.length === 1 ? files[0].name : 'The files');

/** Refuses files that hold nothing to fit, before they replace anything. */
export async function checkObservations(files: File[]): Promise<void> {
  const contents = await contentsOf(files);
  // With several targets, the reader may yet choose one that has data.
  if (inspectOIFITS(contents).targets.length < 2) read(contents, named(files), {});
}

export interface Observed<Truth> {
  data: OIData;
  loaded: Loaded;
  truth?: Truth;
  /** The example as a file. */
  oifits?: Uint8Array<ArrayBuffer>;
  /** Code that leaves the same data in `data`, and the imports that it needs. */
  code: string;
  imports: { fs: string[]; interferometry: string[] };
}

export async function observe<Truth>(
  source: File[] | Example<{ data: OIData; truth: Truth }>,
  wanted: Selection,
  offerChoices: (targets: string[], instruments: string[]) => void,
): Promise<Observed<Truth>> {
  const isFiles = Array.isArray(source);
  const made = isFiles ? undefined : source.make();
  const describe = (data: OIData, rest: Pick<Loaded, 'filenames' | 'targets' | 'instruments' | 'target'>): Loaded => ({
    ...rest,
    measurements: measurementsOf(data),
    nIndependent: data.nIndependent,
    report: data.report as Loaded['report'],
  });
  if (!isFiles && made?.data.values) {
    // OIFITS has no place for linear modes, so there is nothing to select from.
    offerChoices([], []);
    const loaded = describe(made.data, { filenames: [], targets: [], instruments: [], target: 'Simulation' });
    return {
      ...made,
      loaded,
      code: `${source.source}\n\nconst { data } = example();`,
      imports: { fs: [], interferometry: [] },
    };
  }
  // An example goes through a file too, so that every choice works on it.
  const oifits = made && writeOIFITS(made.data, { target: 'Simulation' });
  const contents = isFiles ? await contentsOf(source) : [oifits as Uint8Array];
  const choices = inspectOIFITS(contents);
  offerChoices(choices.targets, choices.instruments);
  const { data, selection, ...names } = read(contents, isFiles ? named(source) : 'The example', wanted);
  const filenames = isFiles ? source.map((file) => file.name) : [];
  const bytes = isFiles
    ? `const files = ${literal(filenames)}.map((name) => readFileSync(name));`
    : `${source.source}\n\nconst files = [writeOIFITS(example().data, { target: 'Simulation' })];`;
  return {
    data,
    loaded: describe(data, { filenames, ...names }),
    truth: made?.truth,
    oifits,
    code: `${bytes}\nconst data = readOIFITS(files, ${literal(selection)});`,
    imports: {
      fs: isFiles ? ['readFileSync'] : [],
      interferometry: isFiles ? ['readOIFITS'] : ['readOIFITS', 'writeOIFITS'],
    },
  };
}
