import { gzipSync } from 'node:zlib';
import { InputError } from 'cobnut';
import {
  BinaryModelCartesian,
  chi2,
  inspectOIFITS,
  nrmOIData,
  OIData,
  readOIFITS,
  simulate,
  splitByEpoch,
  vltiOIData,
  writeOIFITS,
} from 'cobnut/interferometry';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hasShared, sharedBytes, sharedJSON } from '../support/files.js';
import { edit, fitsFile, observation, pickRows } from '../support/oifits.js';
import { codes, expectClose } from '../support/statistics.js';

const DEGREE = Math.PI / 180;
const BINARY = new BinaryModelCartesian({ dra: 4, ddec: -7, flux: 0.3 });
const arrays = ({ report, ...data }) => data;
const clean = () => readOIFITS(fitsFile(observation()));

/** Reads the usual observation after `change`, which may return further tables. */
function readChanged(change, options, shape) {
  const tables = observation(shape);
  const more = change(tables);
  return readOIFITS(fitsFile([...Object.values(tables), ...(Array.isArray(more) ? more : [])]), options);
}

const both = (change) => (tables) => {
  for (const table of [tables.vis2, tables.t3]) change(table);
};
const setting = (table, column, members) => (tables) => {
  Object.assign(tables[table].columns[column], members);
};

function otherNight(options) {
  const { wavelength, vis2, t3 } = observation({ mjd: 60010, ...options });
  return [wavelength, vis2, t3];
}

describe('a clean file', () => {
  test('gives its values, in radians and with each leg in its place', () => {
    const data = clean();
    expect([data.nVis, data.nPhi, data.nIndependent, data.u.length]).toEqual([48, 32, 72, 48]);
    const at = (a, b, wavel) =>
      data.stations.findIndex((ends, i) => `${ends}` === `${a},${b}` && data.frame[i] === 0 && data.wavel[i] === wavel);
    const sample = at(2, 3, 1.5e-6);
    expect([data.u[sample], data.v[sample], data.vis[sample], data.dVis[sample]]).toEqual([
      -42,
      36,
      0.5 + 3 / 64,
      1 / 64,
    ]);
    expect([data.bandwidth[sample], data.mjd[sample]]).toEqual([1e-7, 60000]);
    expect(data.triangles[0]).toEqual([at(1, 2, 1.5e-6), sample, at(1, 3, 1.5e-6)]);
    expectClose([data.phi[0], data.dPhi[0]], [-3 * DEGREE, 0.5 * DEGREE], 1e-14);
    expect(data.report).toMatchObject({ targets: ['Vega'], instruments: ['SPECTRO'], ignored: [], warnings: [] });
  });

  test('may be any kind of buffer, or gzipped, or followed by stray bytes, or lack its last padding', () => {
    const file = fitsFile(observation());
    const shifted = new Uint8Array([9, 9, 9, ...file]);
    const forms = [
      new Uint8Array(file).buffer,
      new DataView(shifted.buffer, 3),
      gzipSync(file),
      Buffer.concat([gzipSync(file.subarray(0, 5000)), gzipSync(file.subarray(5000))]),
      Buffer.concat([file, Buffer.from('\n')]),
      ...['\n', '\r\n', '\x1a', '\r\n\n', '\0\0\0\0\0'].map((stray) =>
        Buffer.concat([gzipSync(file), Buffer.from(stray)]),
      ),
      Buffer.concat([file, Buffer.alloc(2880)]),
      file.subarray(0, -1000),
      fitsFile(observation(), { NAXIS: 1, NAXIS1: 3000, CONTENT: 'OIFITS2' }),
    ];
    for (const form of forms) expect(readOIFITS(form)).toEqual(clean());
  });
});

describe('a quirk that changes nothing', () => {
  const inUnits = (factor, unit) => (tables) => {
    for (const name of ['EFF_WAVE', 'EFF_BAND']) {
      edit(tables.wavelength, name, (x) => x * factor);
      tables.wavelength.columns[name].unit = unit;
    }
  };
  const quirks = {
    'version keywords that disagree': ({ vis2 }) => Object.assign(vis2.header, { OI_REVN: 2 }),
    'TDIM on a scalar column': setting('vis2', 'UCOORD', { cards: { TDIM: '(1)' } }),
    'single precision': setting('vis2', 'VIS2DATA', { form: 'E' }),
    'wide integers': setting('t3', 'STA_INDEX', { form: 'K' }),
    'flags as bytes': setting('t3', 'FLAG', { form: 'B' }),
    'a blank unit of phase': setting('t3', 'T3PHI', { unit: '' }),
    'no ARRNAME': both(({ header }) => delete header.ARRNAME),
    'no INSNAME': both(({ header }) => delete header.INSNAME),
    'a respelt INSNAME': both(({ header }) => Object.assign(header, { INSNAME: 'Spectro' })),
    'no FLAG, TIME or TARGET_ID': both(
      ({ columns }) => delete columns.FLAG && delete columns.TIME && delete columns.TARGET_ID,
    ),
    'lower-case column names': both((table) => {
      table.columns = Object.fromEntries(Object.entries(table.columns).map(([name, c]) => [name.toLowerCase(), c]));
    }),
    'a complex column in front': both((table) => {
      table.columns = {
        VISDATA: { form: 'M', rows: table.columns.MJD.rows.map(() => [1, 2, 3, 4]) },
        ...table.columns,
      };
    }),
    'a scaled integer column': ({ vis2 }) => {
      edit(vis2, 'VIS2DATA', (x) => (x - 0.5) * 512);
      Object.assign(vis2.columns.VIS2DATA, { form: 'J', cards: { TSCAL: 1 / 512, TZERO: 0.5 } });
    },
    'target numbers from 0': ({ target, vis2, t3 }) => {
      for (const table of [target, vis2, t3]) edit(table, 'TARGET_ID', () => 0);
    },
    'one star under two numbers and spellings': ({ target, t3 }) => {
      target.columns.TARGET_ID.rows.push(7, 8);
      target.columns.TARGET.rows.push('VEGA', 'A calibrator');
      edit(t3, 'TARGET_ID', () => 7);
    },
    'stations from 0': both((table) => edit(table, 'STA_INDEX', (station) => station - 1)),
    'phases beyond ±180°': ({ t3 }) => edit(t3, 'T3PHI', (phase, row) => phase + (row % 2 ? 360 : -720)),
    'phases in radians': ({ t3 }) => {
      for (const name of ['T3PHI', 'T3PHIERR']) {
        edit(t3, name, (x) => x * DEGREE);
        t3.columns[name].unit = 'rad';
      }
    },
    'wavelengths in micrometres': inUnits(1e6, 'um'),
    'descending wavelengths with negative widths': ({ wavelength, vis2, t3 }) => {
      pickRows(wavelength, [3, 2, 1, 0]);
      edit(wavelength, 'EFF_BAND', (width) => -width);
      for (const row of [...vis2.columns.VIS2DATA.rows, ...t3.columns.T3PHI.rows]) row.reverse();
    },
    'one MJD, with exposures told apart by TIME': both((table) => {
      table.columns.TIME.rows = table.columns.MJD.rows.map((mjd) => (mjd - 60000) * 86400);
      edit(table, 'MJD', () => 60000);
    }),
    'no times at all': both((table) => edit(table, 'MJD', () => 0)),
    'times that differ within an exposure': both((table) => edit(table, 'MJD', (mjd, row) => mjd + (row % 3) / 86400)),
    'V² baselines that run the other way': ({ vis2 }) => {
      for (const name of ['UCOORD', 'VCOORD']) edit(vis2, name, (x) => -x);
      for (const ends of vis2.columns.STA_INDEX.rows) ends.reverse();
    },
    'a triangle that runs the other way': ({ t3: { columns: c } }) => {
      c.STA_INDEX.rows[1].reverse();
      c.T3PHI.rows[1] = c.T3PHI.rows[1].map((phase) => -phase);
      for (const [first, second] of [
        [c.U1COORD.rows, c.U2COORD.rows],
        [c.V1COORD.rows, c.V2COORD.rows],
      ])
        [first[1], second[1]] = [-second[1], -first[1]];
    },
    'a table split in two': (tables) => {
      const { t3 } = observation();
      pickRows(tables.t3, [0, 2, 4, 6]);
      pickRows(t3, [1, 3, 5, 7]);
      return [t3];
    },
    'an empty table and a repeated OI_WAVELENGTH': () => {
      const { vis2, wavelength } = observation();
      pickRows(vis2, []);
      return [vis2, wavelength];
    },
  };

  test.each(Object.keys(quirks))('%s', (name) => {
    const data = readChanged(quirks[name]);
    expect([data.nVis, data.nPhi, data.nIndependent]).toEqual([48, 32, 72]);
    expectClose(Object.values(chi2(BINARY, data)), Object.values(chi2(BINARY, clean())), 1e-9);
  });

  test('any order of rows gives the very same arrays', () => {
    const order = (length) => fc.shuffledSubarray([...Array(length).keys()], { minLength: length });
    const isSame = (ofVis, ofPhases, hasTimes) => {
      const read = (change) =>
        readChanged((tables) => {
          if (!hasTimes) both((table) => edit(table, 'MJD', () => 0))(tables);
          change(tables);
        });
      const shuffled = read(({ vis2, t3 }) => pickRows(vis2, ofVis) ?? pickRows(t3, ofPhases));
      expect(shuffled).toEqual(read(() => {}));
    };
    fc.assert(fc.property(order(12), order(8), fc.boolean(), isSame), { seed: 1, numRuns: 30 });
  });
});

describe('the report', () => {
  test('counts each kind of point that is dropped, and keeps V² outside [0, 1]', () => {
    const data = readChanged(({ vis2, t3 }) => {
      vis2.columns.FLAG.rows[0][0] = true;
      vis2.columns.VIS2DATA.rows[1] = [NaN, Infinity, -0.02, 1.3];
      vis2.columns.VIS2ERR.rows[2] = [0, -1, NaN, 0.1];
      vis2.columns.UCOORD.rows[3] = Infinity;
      t3.columns.FLAG.rows[0].fill(true);
      t3.columns.U1COORD.rows[5] = NaN;
    });
    expect(data.report.vis).toMatchObject({
      total: 48,
      kept: 38,
      flagged: 1,
      notFinite: 2,
      badError: 3,
      badBaseline: 4,
    });
    expect(data.report.phi).toMatchObject({ total: 32, kept: 24, flagged: 4, badBaseline: 4 });
    expect([Math.min(...data.vis), Math.max(...data.vis)]).toEqual([-0.02, 1.3]);
    // Three triangles of four telescopes still hold all three independent phases.
    expect(data.nIndependent).toBe(38 + 24);
  });

  test('warns of a baseline of no length', () => {
    const { nVis, report } = readChanged(({ vis2: { columns } }) => {
      columns.UCOORD.rows[3] = columns.VCOORD.rows[3] = 0;
    });
    expect([nVis, codes(report)]).toEqual([48, ['zero-baseline']]);
  });

  test('names the tables that are not read', () => {
    const unknown = (EXTNAME) => ({ header: { EXTNAME }, columns: { X: { form: 'M', rows: [1] } } });
    const { report } = readChanged(() => ['OI_VIS', 'TELLURICS', 'OI_ARRAY'].map(unknown));
    expect(report.ignored).toEqual(['table OI_VIS', 'table TELLURICS']);
  });
});

describe('closure phases', () => {
  test('keep their own legs where V² are missing or elsewhere', () => {
    const moved = readChanged(({ vis2 }) => edit(vis2, 'UCOORD', (u) => u + 0.3));
    const missing = readChanged(({ vis2 }) => pickRows(vis2, [0, 7]));
    expect([moved.u.length, moved.nIndependent, missing.nIndependent]).toEqual([96, 72, 8 + 24]);
    for (const data of [moved, missing]) expectClose(chi2(BINARY, data).phi, chi2(BINARY, clean()).phi, 1e-12);
  });

  test('of repeated exposures at the same (u, v) are not linked', () => {
    const data = readChanged(
      both((table) => {
        const rows = [...table.columns.MJD.rows.keys()];
        pickRows(table, [...rows, ...rows]);
      }),
      {},
      { frames: 1 },
    );
    expect(data.nIndependent).toBe(72);
  });

  test('change sign with flipPhases', () => {
    expect(readChanged(() => {}, { flipPhases: true }).phi).toEqual(clean().phi.map((phase) => -phase));
  });

  test('are read from scalar columns of three telescopes', () => {
    const data = readChanged(() => {}, {}, { stations: 3, channels: 1 });
    expect([data.nVis, data.nPhi, data.nIndependent]).toEqual([6, 2, 8]);
  });
});

describe('choices', () => {
  const twoStars = ({ target, vis2 }) => {
    target.columns.TARGET_ID.rows.push(2);
    target.columns.TARGET.rows.push("Barnard's");
    edit(vis2, 'TARGET_ID', (id, row) => (row < 6 ? id : 2));
  };

  test('several targets are listed, and never mixed unasked', () => {
    expect(() => readChanged(twoStars)).toThrow(/2 targets: 'Vega', 'Barnard's'.*option target/);
    expect(() => readChanged(twoStars, { target: 'Sirius' })).toThrow(/'Sirius'; the choices are 'Vega'/);
    const one = readChanged(twoStars, { target: "barnard's" });
    expect([one.nVis, one.nPhi, one.report.ignored]).toEqual([24, 0, ['target Vega']]);
    expect(readChanged(twoStars, { target: ['Vega', "Barnard's"] }).nVis).toBe(48);
  });

  test('a fringe tracker gives way to science data, and says so', () => {
    const file = fitsFile([
      ...Object.values(observation({ insname: 'GRAVITY_SC' })),
      ...otherNight({ insname: 'GRAVITY_FT', channels: 2 }),
    ]);
    expect(inspectOIFITS(file)).toEqual({ targets: ['Vega'], instruments: ['GRAVITY_SC', 'GRAVITY_FT'] });
    const { nVis, report } = readOIFITS(file);
    expect([nVis, codes(report), report.ignored]).toEqual([48, ['fringe-tracker'], ['instrument GRAVITY_FT']]);
    expect(readOIFITS(file, { insname: 'GRAVITY_FT' }).nVis).toBe(24);
  });

  test('many instruments each keep their own channels', () => {
    const data = readChanged(() =>
      Array.from({ length: 26 }, (_, i) => otherNight({ insname: `S${i}`, channels: 1 + (i % 2) })).flat(),
    );
    expect([data.report.instruments.length, data.nVis]).toEqual([27, 48 + 13 * 36]);
  });

  test('wavelengths are selected', () => {
    const data = readChanged(() => {}, {
      wavelengths: [
        [1.45e-6, 1.55e-6],
        [1.75e-6, 2e-6],
      ],
    });
    expectClose([...new Set(data.wavel)], [1.5e-6, 1.8e-6], 1e-12);
    expect(data.report.vis).toMatchObject({ kept: 24, outsideWavelengths: 24 });
    expect(() => readChanged(() => {}, { wavelengths: [1.5, 1.7] })).toThrow(/channels run from .* metres/);
  });

  test('bins are weighted means, and circular for phases', () => {
    const data = readChanged(
      ({ vis2, t3 }) => {
        vis2.columns.VIS2DATA.rows[0] = [0.2, 0.7, 0.4, NaN];
        vis2.columns.VIS2ERR.rows[0] = [0.1, 0.2, 0.1, 0.1];
        t3.columns.T3PHI.rows[0] = [178, -176, 0, 0];
      },
      { bin: 2 },
    );
    expectClose([data.vis[0], data.dVis[0], data.vis[1], data.dVis[1]], [0.3, 125 ** -0.5, 0.4, 0.1], 1e-12);
    expectClose([data.wavel[0], data.bandwidth[0], data.phi[0]], [1.55e-6, 2e-7, -179 * DEGREE], 1e-12);
  });
});

describe('several files', () => {
  const first = fitsFile(observation());

  test('may give one INSNAME different channels, and split again by epoch', () => {
    const data = readOIFITS([first, gzipSync(fitsFile(observation({ mjd: 60003, channels: 3 })))]);
    const epochs = splitByEpoch(data);
    expect(epochs.map((epoch) => epoch.nIndependent)).toEqual([72, 54]);
    expect(arrays(epochs[0])).toEqual(arrays(clean()));
    expect(splitByEpoch(data, { gap: 5 })).toHaveLength(1);
    expect(() => splitByEpoch(nrmOIData())).toThrow(/no times/);
  });

  test('count a copy once, even if it has no times', () => {
    const timeless = observation();
    both((table) => edit(table, 'MJD', () => 0))(timeless);
    for (const file of [first, fitsFile(timeless)]) {
      const { nVis, report } = readOIFITS([file, file]);
      expect([nVis, report.vis.duplicated, report.phi.duplicated, report.warnings]).toEqual([48, 48, 32, []]);
    }
  });

  test('warn of two reductions of one exposure', () => {
    const again = observation();
    edit(again.vis2, 'VIS2DATA', (x) => x * 1.01);
    expect(codes(readOIFITS([first, fitsFile(again)]).report)).toEqual(['repeated-exposures']);
  });

  test('say which is at fault', () => {
    expect(() => readOIFITS([first, first.subarray(0, 3000)])).toThrow(/file 2 of 2: the file is truncated/);
  });
});

describe('a file that is refused', () => {
  const file = fitsFile(observation());
  const claiming = (cards) => () => readChanged(({ vis2 }) => Object.assign(vis2.header, cards));
  const { target, wavelength, vis2 } = observation();
  const cases = [
    [() => readOIFITS(new Uint8Array()), /is empty/],
    [() => readOIFITS('data.fits'), /needs a file's bytes/],
    [() => readOIFITS(Buffer.from('<!DOCTYPE html>')), /not a FITS file: it starts with "<!DOCTYPE/],
    [() => readOIFITS(fitsFile([])), /FITS file but not OIFITS/],
    [() => readOIFITS(file.subarray(0, 2884)), /truncated/],
    [() => readOIFITS(file.subarray(0, -2500)), /truncated: OI_T3 claims \d+ bytes, but only 380 remain/],
    [() => readOIFITS(gzipSync(file).subarray(0, -200)), /gzipped file is damaged or cut short/],
    [() => readOIFITS(gzipSync(file).subarray(0, 3)), /gzipped file is damaged or cut short/],
    [() => readOIFITS(Buffer.concat([gzipSync(file), gzipSync(file).subarray(0, 30)])), /damaged or cut short/],
    [
      () => readOIFITS(gzipSync(file, { level: 0 }).map((byte, i) => (i === 12000 ? byte ^ 1 : byte))),
      /damaged .* check/,
    ],
    [() => readOIFITS(Buffer.concat([file.subarray(0, 8000), Buffer.from('\r'), file.subarray(8000)])), /damaged/],
    [claiming({ NAXIS2: 1e14 }), /truncated: OI_VIS2 claims/],
    [claiming({ NAXIS2: -1 }), /cannot be a size/],
    [claiming({ TFORM5: '99999999999D' }), /wider than its rows/],
    [claiming({ TFORM5: '3D' }), /3 channels, but the OI_WAVELENGTH table of 'SPECTRO' has 4/],
    [claiming({ INSNAME: 'OTHER' }), /no OI_WAVELENGTH table for INSNAME 'OTHER'/],
    [claiming({ TTYPE6: 'ERRORS' }), /OI_VIS2 has no column VIS2ERR/],
    [() => readChanged((tables) => edit(tables.wavelength, 'EFF_WAVE', (x) => x * 1e6)), /are in metres/],
    [() => readChanged(both((table) => edit(table, 'FLAG', () => true))), /nothing to fit: every V²/],
    [() => readOIFITS(fitsFile([target, wavelength, { ...vis2, header: { EXTNAME: 'OI_VIS' } }])), /is only OI_VIS/],
    [() => readOIFITS(file, { bins: 2 }), /unknown option 'bins'/],
    [() => readOIFITS(Array(3).fill(new Uint8Array(200 * 2 ** 20))), /limit of 512 MB/],
    [() => readOIFITS([new Uint8Array(511 * 2 ** 20), gzipSync(Buffer.alloc(2 ** 21))]), /limit of 512 MB/],
    [
      () => readOIFITS(Buffer.concat([gzipSync(Buffer.alloc(2 ** 26)).subarray(0, -1), Buffer.of(127)])),
      /limit of 512 MB/,
    ],
  ];

  test.each(cases)('says why (%#)', (read, message) => {
    expect(read).toThrow(message);
  });

  /** The data, or undefined if the bytes are refused as bad input. Any other failure is thrown. */
  function attempt(bytes) {
    try {
      return readOIFITS(bytes);
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
  }

  test('wherever it is cut, it loses no rows in silence', () => {
    // A cut between two tables leaves a valid file, with V² alone.
    const isWhole = (length) => {
      const data = attempt(file.subarray(0, length));
      return !data || (data.nVis === 48 && [0, 32].includes(data.nPhi));
    };
    fc.assert(fc.property(fc.nat(file.length), isWhole), { seed: 2, numRuns: 300 });
  });

  test('with any bytes or header values changed, it is refused or gives valid data', () => {
    const inUse = [...file.keys()].filter((at) => file[at] !== 32 && file[at] !== 0);
    const byte = fc.tuple(
      fc.nat(inUse.length - 1).map((i) => inUse[i]),
      fc.uint8Array({ minLength: 1, maxLength: 4 }),
    );
    const cards = inUse.filter((at) => at % 80 === 8 && file[at] === 61);
    const values = ['0', '-1', '1', '3', '1E30', '2147483648', "''", "'0D'", "'9X'", "'1PD(4)'", "'OI_T3'", 'T', 'NaN'];
    const card = fc.tuple(
      fc.constantFrom(...cards.map((at) => at + 2)),
      fc.constantFrom(...values).map((value) => Buffer.from(value.padEnd(30))),
    );
    let opened = 0;
    const isSound = (changes) => {
      const bytes = Buffer.from(file);
      for (const [at, replacement] of changes) bytes.set(replacement, at);
      const data = attempt(bytes);
      if (!data) return;
      opened++;
      expect(arrays(new OIData(data))).toEqual(arrays(data));
    };
    fc.assert(fc.property(fc.array(fc.oneof(byte, card), { minLength: 1, maxLength: 3 }), isSound), {
      seed: 3,
      numRuns: 600,
    });
    expect(opened).toBeGreaterThan(100);
  });
});

describe('writeOIFITS', () => {
  const bare = ({ u, v, wavel, vis, dVis, phi, dPhi, triangles }) =>
    new OIData({ u, v, wavel, vis, dVis, phi, dPhi, triangles });
  const datasets = {
    'a file': clean,
    'a mask': nrmOIData,
    'two nights': () => vltiOIData({ nights: [60000, 60001] }),
    'arrays with no stations or times': () => bare(vltiOIData()),
  };

  test.each(Object.keys(datasets))('gives %s back', (name) => {
    const data = simulate(BINARY, datasets[name](), { seed: 1, noiseScale: 2 });
    const again = readOIFITS(writeOIFITS(data, { target: "Barnard's" }));
    expect([again.nVis, again.nIndependent, again.report.targets]).toEqual([
      data.nVis,
      data.nIndependent,
      ["Barnard's"],
    ]);
    expectClose(Object.values(chi2(BINARY, again)), Object.values(chi2(BINARY, data)), 1e-9);
  });
});

describe.skipIf(!hasShared)('real files', () => {
  const files = hasShared ? sharedJSON('data/manifest.json').oifits : [];

  test.each(files)('$file has the counts of the manifest', ({ file, v2, t3phi, per_target, per_insname }) => {
    const bytes = sharedBytes(`data/${file}`);
    if (v2.usable + t3phi.usable === 0) return expect(() => readOIFITS(bytes)).toThrow(/nothing to fit.*OI_VIS/);
    const { targets, instruments } = inspectOIFITS(bytes);
    const expectCounts = (options, expected) => {
      const data = readOIFITS(bytes, { target: targets, insname: instruments, ...options });
      expect([data.nVis, data.nPhi]).toEqual([expected.v2_usable ?? 0, expected.t3phi_usable ?? 0]);
      return data;
    };
    const data = expectCounts({}, { v2_usable: v2.usable, t3phi_usable: t3phi.usable });
    expect([data.report.vis.total, data.report.phi.total]).toEqual([v2.total, t3phi.total]);
    if (targets.length > 1)
      for (const target of targets) expectCounts({ target, insname: undefined }, per_target[target]);
    if (instruments.length > 1)
      for (const insname of instruments.slice(0, 3)) expectCounts({ insname }, per_insname[insname]);
    if (data.nVis < 2000) expect(readOIFITS(writeOIFITS(data)).nIndependent).toBe(data.nIndependent);
  });
});
