import { InputError } from 'cobnut';
import { readPositions, readVelocities, skyOffsets } from 'cobnut/interferometry';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { expectClose } from '../support/statistics.js';

const CLEAN =
  'mjd,dra,ddec,dra_err,ddec_err,corr\n59638.25,-0.9,3.5,0.005,0.015,-0.7\n59640.5,1.25,4.25,0.006,0.007,0\n';
const EXPECTED = {
  mjd: [59638.25, 59640.5],
  dra: [-0.9, 1.25],
  ddec: [3.5, 4.25],
  dDra: [0.005, 0.006],
  dDdec: [0.015, 0.007],
  corr: [-0.7, 0],
};
const withTimes = (heading, first, second) =>
  CLEAN.replace('mjd', heading).replace('59638.25', first).replace('59640.5', second);

function expectTable(actual, expected) {
  expect(Object.keys(actual).sort()).toEqual(Object.keys(expected).sort());
  for (const name of Object.keys(expected)) expectClose(actual[name], expected[name], 1e-12, 1);
}

describe('a table gives the same positions', () => {
  test.each(
    Object.entries({
      clean: CLEAN,
      'with tabs': CLEAN.replaceAll(',', '\t'),
      'with semicolons and decimal commas': CLEAN.replaceAll(',', ';').replaceAll('.', ','),
      'aligned by spaces, under a commented header': `# ${CLEAN.replaceAll(',', '   ')}`,
      'as Markdown': CLEAN.replace('\n', '\n---,---,---,---,---,---\n')
        .replaceAll(',', ' | ')
        .replace(/^(.+)$/gm, '| $1 |'),
      'from Windows': `\ufeff${CLEAN.toUpperCase().replaceAll('\n', '\r\n')},,,,,\r\n`,
      quoted: CLEAN.replace(/[^,\n]+/g, '"$&"'),
      'under a title and comments': `Orbit of a star, 2022\n# columns: mjd, dra, ddec\n\n${CLEAN}# the end\nFrom my notebook\n`,
      'with typeset minus signs': CLEAN.replaceAll('-', '−'),
      'with other headings': CLEAN.replace(/.*/, 'Epoch (MJD),Δα [mas],Δδ [mas],σ_Δα,e_Dec,Correlation'),
      'with a row of units': CLEAN.replace('\n', '\nd,mas,mas,mas,mas,\n'),
      'in arcseconds':
        'mjd,dra (arcsec),err,ddec_mas,err,corr\n59638.25,-9e-4,5e-6,3.5,0.015,-0.7\n59640.5,0.00125,6e-6,4.25,0.007,\n',
      'in JD': withTimes('JD', '2459638.75', '2459641'),
      'in JD under the heading mjd': withTimes('mjd', '2459638.75', '2459641'),
      'in a shortened JD': withTimes('HJD-2450000', '9638.75', '9641'),
      'with dates': withTimes('date', '2022-02-28 06:00', '2022-03-02T12:00:00Z'),
      'in years': withTimes('year', 2000 + (59638.25 - 51544.5) / 365.25, 2000 + (59640.5 - 51544.5) / 365.25),
    }),
  )('%s', (_, text) => expectTable(readPositions(text), EXPECTED));
});

test.each([
  [withTimes('JD', '59638.75', '59641'), /line 2: 'JD' is 59638.75, which could be an MJD, a shortened Julian Date/],
  [withTimes('epoch', '2022.16', '2022.17'), /could be an MJD, a shortened Julian Date or a year/],
  [withTimes('date', '01/02/2022', '03/02/2022'), /line 2: 'date' is '01\/02\/2022', which is not a number/],
  [CLEAN.replace('1.25', '1,25'), /line 3: there are 7 values for 6 columns/],
  [CLEAN.replaceAll(',', ';').replace('1.25', '1,250'), /line 3: 'dra' is '1,250', which is not a number with '.'/],
  [CLEAN.replace('59640.5', '#REF!'), /line 3: 'mjd' is '#REF!'/],
  [CLEAN.replace('4.25', ''), /line 3: 'ddec' has no value/],
  [CLEAN.replace('0.006', '0'), /line 3: 'dra_err' is 0, but an error must be positive/],
  [CLEAN.replace('dra_err', 'weight'), /no column for dDra/],
  [CLEAN.replace('corr', 'raoff'), /'dra' and 'raoff' both give dra/],
  [CLEAN.replace('dra,', 'dra (pixel),'), /the unit of 'dra \(pixel\)' is 'pixel'/],
  [CLEAN.replace(/.*\n/, ''), /no line names a time column/],
  [new Uint8Array(3), /the text must be a string/],
])('an unclear table is refused: %#', (text, message) => expect(() => readPositions(text)).toThrow(message));

test('an option says what the times are', () => {
  expect(readPositions(withTimes('epoch', '2000', '2004'), { time: 'year' }).mjd).toEqual([51544.5, 53005.5]);
});

test('error ellipses become covariances', () => {
  const { dDra, dDdec, corr } = readPositions(
    'mjd sep pa emaj emin pa_ellipse\n60000 5 10 0.3 0.1 90\n60001 5 10 0.3 0.1 45',
  );
  expectClose(
    [dDra, dDdec, corr],
    [
      [0.3, Math.sqrt(0.05)],
      [0.1, Math.sqrt(0.05)],
      [0, 0.8],
    ],
    1e-12,
    1,
  );
});

describe("orbitize!'s tables", () => {
  const wide = `epoch,object,raoff,raoff_err,decoff,decoff_err,radec_corr,sep,sep_err,pa,pa_err,rv,rv_err,instrument
55000,1,10,1,20,2,0.5,,,,,,,
55100,1,,,,,,30,1,90,2,nan,nan,
55200,0,,,,,,,,,,-0.5,0.01,HIRES
55300,1,,,,,,,,,,3,1,CRIRES`;
  const long = `epoch,object,quant1,quant1_err,quant2,quant2_err,quant12_corr,quant_type,instrument
55000,1,10,1,20,2,0.5,radec,
55100,1,30,1,90,2,nan,seppa,
55200,0,-0.5,0.01,nan,nan,nan,rv,HIRES
2455300.5,1,3,1,nan,nan,nan,rv,CRIRES`;

  test.each([wide, long])('give positions of both forms, and velocities of both stars: %#', (text) => {
    const { dDdec } = skyOffsets({ mjd: 55100, sep: 30, pa: 90, dSep: 1, dPa: 2 });
    expectTable(readPositions(text), {
      mjd: [55000, 55100],
      dra: [10, 30],
      ddec: [20, 0],
      dDra: [1, 1],
      dDdec: [2, dDdec[0]],
      corr: [0.5, 0],
    });
    expect(readVelocities(text)).toEqual([
      { mjd: [55200], rv: [-0.5], dRv: [0.01], star: 'primary', instrument: 'HIRES' },
      { mjd: [55300], rv: [3], dRv: [1], star: 'secondary', instrument: 'CRIRES' },
    ]);
  });

  test('with several companions need one to be chosen', () => {
    const two = wide.replace('55100,1', '55100,2');
    expect(() => readPositions(two)).toThrow(/objects '1', '2'; choose one/);
    expect(readPositions(two, { object: 2 })).toEqual({ mjd: [55100], sep: [30], pa: [90], dSep: [1], dPa: [2] });
  });
});

test.each([
  'mjd,rv1_kms,rv1_err,rv2_kms,rv2_err\n55000,-17,0.05,75,0.08\n55001,66,0.05,,',
  'BJD;RV (m/s);error;Component\n2455000,5;-17000;50;A\n2455000,5;75000;80;B\n2455001,5;66000;50;A',
  'mjd vrad svrad star\n55000 -17 0.05 1\n55000 75 0.08 2\n55001 66 0.05 1',
])('velocities are read star by star: %#', (text) => {
  expect(readVelocities(text)).toEqual([
    { mjd: [55000, 55001], rv: [-17, 66], dRv: [0.05, 0.05], star: 'primary' },
    { mjd: [55000], rv: [75], dRv: [0.08], star: 'secondary' },
  ]);
});

test('a damaged table gives finite numbers or an InputError', () => {
  const damage = fc.tuple(
    fc.nat(CLEAN.length),
    fc.nat(3),
    fc.string({ unit: fc.constantFrom(...',;.\n"e-# 9(]'), maxLength: 3 }),
  );
  const property = fc.property(fc.array(damage, { maxLength: 4 }), (edits) => {
    const text = edits.reduce((whole, [at, cut, added]) => whole.slice(0, at) + added + whole.slice(at + cut), CLEAN);
    let table;
    try {
      table = readPositions(text);
    } catch (error) {
      return error instanceof InputError;
    }
    return Object.values(table).flat().every(Number.isFinite);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
