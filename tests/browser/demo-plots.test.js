// cobnut/plot by itself, in a blank page.
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchChromium } from '../support/browser.js';
import { root } from '../support/files.js';

let browser;
let page;

const bundle = async (contents) =>
  (await build({ stdin: { contents, resolveDir: root }, bundle: true, write: false })).outputFiles[0].text;

beforeAll(async () => {
  browser = await launchChromium();
  page = await browser.newPage();
  const content = await bundle(`
    import * as core from 'cobnut';
    import * as interferometry from 'cobnut/interferometry';
    import * as plot from 'cobnut/plot';
    Object.assign(window, core, interferometry, plot, { shown: (svg) => document.body.appendChild(svg) });`);
  await page.addScriptTag({ content });
});
afterAll(() => browser?.close());

test('the plots do not bring the WebAssembly core with them', async () => {
  expect(await bundle("import * as plot from 'cobnut/plot'; window.plot = plot;")).not.toContain('WebAssembly');
});

test('contours hold 68% and 95% of the draws', async () => {
  const shares = await page.evaluate(async () => {
    const model = new Model().addVariable('x', new Normal(0, 1)).addVariable('y', new Normal('x', 0.5));
    const svg = shown(cornerPlot(await priorPredictive(model, { nSamples: 6000, seed: 1 })));
    const dots = [
      ...svg
        .querySelector('[data-mark=draws]')
        .getAttribute('d')
        .matchAll(/M(\S+) (\S+?)h/g),
    ];
    return [...svg.querySelectorAll('[data-mark=contour] path')].map(
      (region) => dots.filter(([, x, y]) => region.isPointInFill(new DOMPoint(x, y))).length / dots.length,
    );
  });
  // Four binomial errors, for the 600 dots that are drawn.
  expect(Math.abs(shares[0] - 0.95)).toBeLessThan(0.036);
  expect(Math.abs(shares[1] - 0.68)).toBeLessThan(0.076);
});

test('an angle that straddles its wrap is one peak', async () => {
  const ticks = await page.evaluate(() => {
    const trace = { pa: Array.from({ length: 400 }, (_, i) => (358 + i / 100) % 360) };
    const svg = cornerPlot({ trace, sites: [{ name: 'pa', shape: [], free: true, period: 360 }] });
    return [...svg.querySelectorAll('text')].map((text) => Number(text.textContent)).filter(Number.isFinite);
  });
  expect(ticks.length).toBeGreaterThan(1);
  expect(Math.max(...ticks) - Math.min(...ticks)).toBeLessThan(4);
});

test('North is up and East is left, in pictures and in what is drawn over them', async () => {
  const places = await page.evaluate(async () => {
    const map = {
      npix: 41,
      pixelScale: 1,
      values: render(new PointSource({ dra: 10, ddec: 15 }), { npix: 41, fov: 41 }),
    };
    const svg = shown(searchMapPlot({ map, modes: [{ dra: 10, ddec: 15 }] }));
    const picture = svg.querySelector('image');
    const image = Object.assign(new Image(), { src: picture.getAttribute('href') });
    await image.decode();
    const context = new OffscreenCanvas(41, 41).getContext('2d');
    context.drawImage(image, 0, 0);
    const greens = context.getImageData(0, 0, 41, 41).data.filter((_, i) => i % 4 === 1);
    const peak = greens.indexOf(Math.max(...greens));
    const [frame, ring] = [picture, svg.querySelector('circle')].map((element) => element.getBoundingClientRect());
    const pixelOf = (axis, size) => Math.floor((41 * (ring[axis] + ring[size] / 2 - frame[axis])) / frame[size]);
    return { peak: [peak % 41, Math.floor(peak / 41)], ring: [pixelOf('x', 'width'), pixelOf('y', 'height')] };
  });
  expect(places).toEqual({ peak: [10, 5], ring: [10, 5] });
});

test('phase residuals are taken round the circle', async () => {
  const height = await page.evaluate(() => {
    const coverage = nrmOIData();
    const data = { ...coverage, phi: coverage.phi.map(() => Math.PI - 1e-6) };
    const predictions = [{ phi: coverage.phi.map(() => 1e-6 - Math.PI) }];
    const svg = shown(dataPlot(data, { observable: 'phi', predictions }));
    const zero = svg.querySelector('[data-mark=rule] line').getAttribute('y1');
    return svg.querySelector('[data-mark=residuals]').getBBox().y - Number(zero);
  });
  expect(Math.abs(height)).toBeLessThan(1);
});

test('a hundred times the usual input makes a file of the usual size, which parses', async () => {
  const files = await page.evaluate(() => {
    const column = Array.from({ length: 400_000 }, (_, i) => Math.sin(i * i));
    const run = {
      trace: { 'a\u0001<b>': column, fixed: column.map(() => 2), holes: column.map((x) => (x > 0 ? x : Number.NaN)) },
      chains: 4,
    };
    const data = vltiOIData({ wavelengths: Array.from({ length: 4000 }, (_, i) => 2e-6 + i * 1e-10) });
    const figures = [
      cornerPlot(run),
      tracePlot(run),
      elboPlot({ losses: column }),
      uvPlot(data),
      dataPlot(data, { predictions: Array(50).fill(data) }),
    ];
    return figures.map(toSVG).map((text) => ({
      size: text.length,
      isSound:
        !text.includes('NaN') && !new DOMParser().parseFromString(text, 'image/svg+xml').querySelector('parsererror'),
    }));
  });
  for (const { size, isSound } of files) {
    expect(size).toBeLessThan(400_000);
    expect(isSound).toBe(true);
  }
});

test.each([
  ["cornerPlot({ trace: { a: [1, 2] } }, { names: ['b'] })", /there is no 'b' among a/],
  ['cornerPlot({})', /needs a result with draws/],
  ['tracePlot({ trace: { a: [1, 2] } }, { colour: 1 })', /unknown option 'colour'/],
  ['elboPlot({ samples: {} })', /needs a variational fit/],
  ['uvPlot([])', /needs interferometric data/],
  ['dataPlot(nrmOIData(), { predictions: [{ vis: [1] }] })', /21 squared visibilities, but a prediction has 1/],
  ['skyImagePlot({ npix: 3, pixelScale: 1, values: [1] })', /npix × npix/],
  ['contrastPlot({})', /what contrastLimits returns/],
  ['orbitPlot([], { positions: { sep: [1] } })', /skyOffsets/],
  ['velocityPlot([{ mjd: [1], rv: [1], dRv: [1] }])', /predictOrbit/],
])('%s is refused', (call, message) => expect(page.evaluate(call)).rejects.toThrow(message));
