// The names and units that people give the columns of orbit tables.

const VALUES = {
  time: 'mjd jd hjd bjd rjd mhjd hmjd mbjd bmjd bjdtdb bjdutc mjdobs mjdutc jdutc epoch time date dateobs t year yr jyear juliandate',
  dra: 'dra raoff raoffset deltara dalpha deltaalpha dracosdec east deast',
  ddec: 'ddec decoff decoffset deltadec dde ddelta deltadelta north dnorth',
  sep: 'sep separation rho',
  pa: 'pa theta positionangle posangle',
  rv: 'rv vr vrad vel mnvel velocity radialvelocity hrv',
  rv1: 'rv1 rva v1 va vr1 vrad1 vel1 rvprimary',
  rv2: 'rv2 rvb v2 vb vr2 vrad2 vel2 rvsecondary',
  corr: 'corr correlation quant12corr',
  offsetCorr: 'radeccorr',
  polarCorr: 'seppacorr',
  dMajor: 'dmajor emaj emajor errmaj errmajor sigmaj sigmamaj sigmamajor',
  dMinor: 'dminor emin eminor errmin errminor sigmin sigmamin sigmaminor',
  ellipsePa: 'ellipsepa paellipse errellipsepa',
  object: 'object',
  star: 'star component comp',
  instrument: 'instrument inst instr tel telescope spectrograph',
  quant1: 'quant1',
  quant2: 'quant2',
  quantType: 'quanttype',
};

const ERRORS: Record<string, string> = {
  dra: 'dDra',
  ddec: 'dDdec',
  sep: 'dSep',
  pa: 'dPa',
  rv: 'dRv',
  rv1: 'dRv1',
  rv2: 'dRv2',
  quant1: 'dQuant1',
  quant2: 'dQuant2',
};
export const errorOf = (field: string): string => ERRORS[field];

const FIELDS = new Map(
  Object.entries(VALUES).flatMap(([field, names]) => names.split(' ').map((name) => [name, field] as const)),
);
/** Short forms that are clear only in the name of an error. */
const STEMS = new Map([...FIELDS, ['ra', 'dra'], ['dec', 'ddec']]);
const MARKS = ['error', 'err', 'sigma', 'sig', 'uncertainty', 'unc', 'sd', 'e'];

const ANGLES = { mas: 1, arcsec: 1e3, as: 1e3, uas: 1e-3 };
const TURNS = { deg: 1, degree: 1, degrees: 1, rad: 180 / Math.PI };
const SPEEDS = { kms: 1, kms1: 1, ms: 1e-3, ms1: 1e-3 };
const UNIT_AT_END = new RegExp(`[\\s_/]+(${Object.keys({ ...ANGLES, ...TURNS }).join('|')}|k?m[/_ ]?s(?:-1)?)$`);

/** What takes each unit of a field to mas, degrees or km/s; undefined if the field has no unit. */
export function unitsOf(field: string): Record<string, number> | undefined {
  if (/^d?rv\d?$/i.test(field)) return SPEEDS;
  if (/^(d|ellipse)?pa$/i.test(field)) return TURNS;
  return /^d?(dra|ddec|sep|major|minor)$/i.test(field) ? ANGLES : undefined;
}

const SYMBOLS: Record<string, string> = {
  Δ: 'd',
  δ: 'delta',
  α: 'alpha',
  σ: 'sigma',
  ρ: 'rho',
  θ: 'theta',
  μ: 'u',
  '°': 'deg',
  '′′': 'arcsec',
  '"': 'arcsec',
  '−': '-',
};

const spelled = (text: string): string =>
  text
    .normalize('NFKC')
    .replace(/[Δδασρθμ°"−]|′′/g, (symbol) => SYMBOLS[symbol])
    .trim()
    .toLowerCase();
const bare = (text: string): string => text.replace(/[^a-z0-9]/g, '');
export const unitName = (text: string): string => bare(spelled(text));

export interface Column {
  /** As the file has it, and in lower case with no unit or punctuation. */
  heading: string;
  name: string;
  field?: string;
  unit: string;
  /** What the heading says was subtracted, as in `JD-2400000`. */
  offset?: number;
}

function errorField(name: string, previous?: string): string | undefined {
  if (MARKS.includes(name)) return ERRORS[previous ?? ''];
  const stems = [
    ...[...MARKS, 'd', 's'].filter((mark) => name.startsWith(mark)).map((mark) => name.slice(mark.length)),
    ...MARKS.filter((mark) => name.endsWith(mark)).map((mark) => name.slice(0, -mark.length)),
  ];
  return stems.map((stem) => ERRORS[STEMS.get(stem) ?? '']).find(Boolean);
}

/** A column called just `error` belongs to the one before it. RadVel's `mnvel` is in m/s. */
export function identify(headings: readonly string[]): Column[] {
  const columns: Column[] = [];
  for (const heading of headings) {
    let [unit, offset]: [string, number?] = ['', undefined];
    const cut = (_: string, text: string) => {
      unit = bare(text);
      return '';
    };
    const name = bare(
      spelled(heading.slice(0, 80))
        .replace(/-\s*(2[\d, ]{6,8}(?:\.\d+)?)/, (_, digits) => {
          offset = Number(digits.replace(/[, ]/g, ''));
          return '';
        })
        .replace(/[([]([^)\]]*)[)\]]$/, (whole, text) =>
          FIELDS.has(bare(text)) && /^(sigma|err)/.test(spelled(heading)) ? whole : cut(whole, text),
        )
        .replace(UNIT_AT_END, cut),
    );
    const field = FIELDS.get(name) ?? errorField(name, columns.at(-1)?.field);
    columns.push({ heading: heading.trim(), name, field, unit: unit || (name === 'mnvel' ? 'ms' : ''), offset });
  }
  return columns;
}
