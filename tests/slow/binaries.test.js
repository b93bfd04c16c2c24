// Whether significances and intervals mean what they say, over many simulated stars.
import { contrastLimits, fitBinary, nrmOIData, readOIFITS, searchBinary, vltiOIData } from 'cobnut/interferometry';
import { describe, expect, test } from 'vitest';
import { misjudged, observed, pixelPosition } from '../support/binaries.js';
import { edit, fitsFile, observation, pickRows } from '../support/oifits.js';
import { randomStream } from '../support/statistics.js';

const STARS = 300;
/** Twelve coverages are checked, so each is measured more finely than the tolerance, which is that of 300 stars. */
const BINARIES = 1200;
/** Three binomial standard errors. */
const slack = (rate, count = STARS) => 3 * Math.sqrt((rate * (1 - rate)) / count);
const share = (all, holds) => all.filter(holds).length / all.length;

const shared = { gains: { baseline: 0.03 }, closureOffsets: { baseline: 0.02 } };
const CASES = [
  { name: 'a mask', coverage: nrmOIData(), diam: 0 },
  {
    name: 'a night of four telescopes',
    coverage: vltiOIData({ wavelengths: [3e-6, 3.2e-6, 3.4e-6] }),
    diam: 2,
    maxSep: 40,
  },
  { name: 'correlated channels', coverage: vltiOIData(), diam: 2, maxSep: 25, errors: shared },
];

describe.each(CASES)('$name, with errors misjudged by up to 3 times', ({ name, coverage, diam, maxSep, errors }) => {
  const options = { workers: 0, maxSep };
  const star = { dra: 0, ddec: 0, flux: 0, 'primary.diam': diam };
  const observe = (values, seed) => {
    const { uniform } = randomStream(seed);
    return misjudged(observed(values, coverage, seed, errors), 3 ** (2 * uniform() - 1), 3 ** (2 * uniform() - 1));
  };

  test('false alarms are no more than stated, and at least a third of it', async () => {
    const results = [];
    for (let seed = 0; seed < STARS; seed++) results.push(await searchBinary(observe(star, seed), options));
    for (const level of [0.05, 0.2]) {
      const rate = share(results, ({ pValue }) => pValue < level);
      console.log(`${name}: ${rate.toFixed(3)} false alarms at p = ${level}`);
      expect(rate).toBeLessThan(level + slack(level));
      expect(rate).toBeGreaterThan(level / 3 - slack(level / 3));
    }
    expect(share(results, ({ detected }) => detected)).toBeLessThan(0.0027 + slack(0.0027));
  });

  // The posterior takes channels to be independent, so it is not held to this where they are not.
  test.skipIf(errors)('binaries at twice the limit are detected, and intervals cover them', async () => {
    const { uniform } = randomStream(1);
    const [detections, ranks] = [[], { dra: [], ddec: [], flux: [] }];
    for (let seed = STARS; seed < STARS + BINARIES; seed++) {
      const { map } = await contrastLimits(observe(star, seed), options);
      const pixels = [...map.values.keys()].filter((pixel) => map.values[pixel] < 0.5);
      const pixel = pixels[Math.floor(uniform() * pixels.length)];
      const truth = { ...star, ...pixelPosition(map, pixel), flux: 2 * map.values[pixel] };
      const { detected, run } = await fitBinary(observe(truth, seed + STARS), {
        ...options,
        seed,
        chains: 2,
        nSamples: 250,
      });
      detections.push(detected);
      for (const site of Object.keys(ranks)) ranks[site].push(share(run.trace[site], (draw) => draw < truth[site]));
    }
    console.log(`${name}: ${share(detections, Boolean).toFixed(3)} detected`);
    expect.soft(share(detections.slice(0, STARS), Boolean)).toBeGreaterThanOrEqual(0.9);
    for (const [site, all] of Object.entries(ranks)) {
      for (const level of [0.68, 0.95]) {
        const rate = share(all, (rank) => Math.abs(rank - 0.5) < level / 2);
        console.log(`${name}: the ${level} interval of ${site} covers ${rate.toFixed(3)}`);
        expect.soft(Math.abs(rate - level), `the ${level} interval of ${site}`).toBeLessThan(slack(level));
      }
    }
  });
});

test("the order of a file's rows changes no result", async () => {
  const { normal, uniform } = randomStream(1);
  const tables = observation({ frames: 5 });
  const { UCOORD, VCOORD } = tables.vis2.columns;
  const phase = (row, channel) =>
    (2 * Math.PI * 4.848e-9 * (5 * UCOORD.rows[row] - 3 * VCOORD.rows[row])) / (1.5e-6 + channel * 1e-7);
  edit(tables.vis2, 'VIS2DATA', (_, row, channel) => 0.9 + 0.1 * Math.cos(phase(row, channel)) + normal() / 64);
  edit(tables.t3, 'T3PHI', () => 10 * normal());
  const results = async () => {
    const data = readOIFITS(fitsFile(tables));
    return [await fitBinary(data, { seed: 1 }), await contrastLimits(data)];
  };
  const before = await results();
  expect(before[0].detected).toBe(true);
  for (const table of [tables.vis2, tables.t3]) {
    const keys = table.columns.MJD.rows.map(uniform);
    pickRows(
      table,
      [...keys.keys()].sort((a, b) => keys[a] - keys[b]),
    );
  }
  expect(await results()).toEqual(before);
});
