// Small OIFITS files, written from the FITS standard with none of the package's code, for tests to bend.
// A table is { header, columns }, and a column is { form, rows, unit, cards }, where `form` is a TFORM's letter.

const padded = (bytes, fill) => Buffer.concat([bytes, Buffer.alloc((2880 - (bytes.length % 2880)) % 2880, fill)]);

function headerBytes(cards) {
  const text = (value) =>
    typeof value === 'string'
      ? `'${value.replaceAll("'", "''").padEnd(8)}'`
      : String(typeof value === 'boolean' ? 'FT'[Number(value)] : value).padStart(20);
  const lines = Object.entries(cards)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key.padEnd(8)}= ${text(value)} / a comment`);
  return padded(Buffer.from([...lines, 'END'].map((line) => line.padEnd(80)).join(''), 'latin1'), ' ');
}

/** The bytes of an entry, and how it is written. A complex one gets just its real part. */
const FORMS = {
  L: [1, (buffer, x, at) => buffer.write(x ? 'T' : 'F', at)],
  A: [1, (buffer, x, at) => buffer.write(x, at, 'latin1')],
  B: [1, (buffer, x, at) => buffer.writeUInt8(Number(x), at)],
  I: [2, (buffer, x, at) => buffer.writeInt16BE(x, at)],
  J: [4, (buffer, x, at) => buffer.writeInt32BE(x, at)],
  K: [8, (buffer, x, at) => buffer.writeBigInt64BE(BigInt(x), at)],
  E: [4, (buffer, x, at) => buffer.writeFloatBE(x, at)],
  D: [8, (buffer, x, at) => buffer.writeDoubleBE(x, at)],
  M: [16, (buffer, x, at) => buffer.writeDoubleBE(x, at)],
};

function tableBytes({ header, columns }) {
  const cards = {};
  const cells = Object.entries(columns).map(([name, { form, rows, unit, cards: extra = {} }], i) => {
    const entries = rows.map((row) => (form === 'A' ? [...row.padEnd(16)] : [row].flat()));
    const repeat = entries[0]?.length ?? 1;
    const own = { TTYPE: name, TFORM: `${repeat === 1 ? '' : repeat}${form}`, TUNIT: unit, ...extra };
    for (const [key, value] of Object.entries(own)) cards[key + (i + 1)] = value;
    const [width, write] = FORMS[form];
    return entries.map((row) => {
      const cell = Buffer.alloc(width * repeat);
      for (const [k, x] of row.entries()) write(cell, x, k * width);
      return cell;
    });
  });
  const rows = cells[0].map((_, row) => Buffer.concat(cells.map((column) => column[row])));
  const shape = { NAXIS: 2, NAXIS1: rows[0]?.length ?? 0, NAXIS2: rows.length, PCOUNT: 0, GCOUNT: 1 };
  const first = { XTENSION: 'BINTABLE', BITPIX: 8, ...shape, TFIELDS: cells.length };
  return Buffer.concat([headerBytes({ ...first, ...cards, ...header }), padded(Buffer.concat(rows), 0)]);
}

/** `tables` is a list, or an object of them. With NAXIS1 in `primary`, that holds so many bytes. */
export function fitsFile(tables, primary = {}) {
  return Buffer.concat([
    headerBytes({ SIMPLE: true, BITPIX: 8, NAXIS: 0, ...primary }),
    padded(Buffer.alloc(primary.NAXIS1 ?? 0, 7), 0),
    ...Object.values(tables).map(tableBytes),
  ]);
}

const STATIONS = [
  [0, 0],
  [30, 11],
  [-12, 47],
  [64, -35],
];

/** The tables of a night on one star, in which every V² and closure phase is different. */
export function observation({ stations = 4, channels = 4, frames = 2, insname = 'SPECTRO', mjd = 60000 } = {}) {
  const upTo = (count) => Array.from({ length: count }, (_, i) => i);
  const subsets = (size) =>
    size === 0
      ? [[]]
      : subsets(size - 1).flatMap((set) =>
          upTo(stations)
            .filter((s) => s > (set.at(-1) ?? -1))
            .map((s) => [...set, s]),
        );
  const baseline = (frame, a, b) => {
    const [x, y] = [0, 1].map((axis) => STATIONS[b][axis] - STATIONS[a][axis]);
    return [x * Math.cos(frame / 3) - y * Math.sin(frame / 3), x * Math.sin(frame / 3) + y * Math.cos(frame / 3)];
  };
  const table = (EXTNAME, size, [values, errors], value, error, unit, coordinates) => {
    const rows = upTo(frames).flatMap((frame) => subsets(size).map((ends) => ({ frame, ends })));
    const column = (form, cell, own) => ({ form, rows: rows.map(cell), unit: own });
    const spectrum = (cell) => (_, row) => upTo(channels).map((channel) => cell(row, channel));
    const uv = coordinates.map((name, i) => [
      name,
      column('D', ({ frame, ends }) => baseline(frame, ends[i >> 1], ends[(i >> 1) + 1])[i % 2], 'm'),
    ]);
    const columns = {
      TARGET_ID: column('I', () => 1),
      TIME: column('D', () => 0),
      MJD: column('D', ({ frame }) => mjd + frame / 24),
      INT_TIME: column('D', () => 60),
      [values]: column('D', spectrum(value), unit),
      [errors]: column(
        'D',
        spectrum(() => error),
        unit,
      ),
      ...Object.fromEntries(uv),
      STA_INDEX: column('I', ({ ends }) => ends.map((end) => end + 1)),
      FLAG: column(
        'L',
        spectrum(() => false),
      ),
    };
    return { header: { EXTNAME, OI_REVN: 1, INSNAME: insname, ARRNAME: 'ARRAY' }, columns };
  };
  return {
    target: {
      header: { EXTNAME: 'OI_TARGET', OI_REVN: 1 },
      columns: { TARGET_ID: { form: 'I', rows: [1] }, TARGET: { form: 'A', rows: ['Vega'] } },
    },
    wavelength: {
      header: { EXTNAME: 'OI_WAVELENGTH', OI_REVN: 1, INSNAME: insname },
      columns: {
        EFF_WAVE: { form: 'D', unit: 'm', rows: upTo(channels).map((channel) => (1.5 + channel / 10) * 1e-6) },
        EFF_BAND: { form: 'D', unit: 'm', rows: upTo(channels).map(() => 1e-7) },
      },
    },
    vis2: table('OI_VIS2', 2, ['VIS2DATA', 'VIS2ERR'], (row, c) => 0.5 + row / 64 + c / 512, 1 / 64, undefined, [
      'UCOORD',
      'VCOORD',
    ]),
    t3: table('OI_T3', 3, ['T3PHI', 'T3PHIERR'], (row, c) => row - 3 + c / 8, 0.5, 'deg', [
      'U1COORD',
      'V1COORD',
      'U2COORD',
      'V2COORD',
    ]),
  };
}

/** Replaces each entry of a column by `change(entry, row, index)`. */
export function edit(table, name, change) {
  const column = table.columns[name];
  column.rows = column.rows.map((cell, row) =>
    Array.isArray(cell) ? cell.map((entry, index) => change(entry, row, index)) : change(cell, row, 0),
  );
}

/** Keeps some of a table's rows, in the order given. */
export function pickRows(table, rows) {
  for (const column of Object.values(table.columns)) column.rows = rows.map((row) => column.rows[row]);
}
