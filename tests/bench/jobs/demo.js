// How the site feels, in Chromium with an empty cache: the wait for a posterior, the sliders, and the longest task.
import { join } from 'node:path';
import { BinaryModelCartesian, simulate, vltiOIData, writeOIFITS } from 'cobnut/interferometry';
import { build } from 'vite';
import { launchChromium, serve } from '../../support/browser.js';
import { root } from '../../support/files.js';
import { median, row, useTwoCores } from '../harness.js';

useTwoCores();
await build({ root: join(root, 'demo'), logLevel: 'warn' });
const server = await serve(join(root, 'demo/dist'), { base: '/site/' });
const browser = await launchChromium();

/** Runs in the page. It notes when draws first reach the screen, and the tasks of over 50 ms that end while a fit runs. */
function watch() {
  window.longTasks = [];
  new PerformanceObserver((list) => window.longTasks.push(...list.getEntries())).observe({ type: 'longtask' });
  new MutationObserver(() => {
    if (document.querySelector('.status[data-state=running]')) window.began ??= performance.now();
    if (window.isShown || !document.querySelector('#corner [data-mark=histogram]')) return;
    window.isShown = true;
    requestAnimationFrame(() => setTimeout(() => Object.assign(window, { firstPosterior: performance.now() })));
  }).observe(document, { subtree: true, childList: true });
}

async function visit(address, measure) {
  const context = await browser.newContext({ viewport: { width: 1360, height: 900 } });
  const page = await context.newPage();
  await page.addInitScript(watch);
  await page.goto(server.url + address);
  const result = await measure(page);
  await context.close();
  return result;
}

async function blockingTasks(page) {
  for (const status of await page.locator('.status').all()) {
    await status.scrollIntoViewIfNeeded();
    await page.waitForFunction(
      (element) => element.dataset.state === 'done' && !document.querySelector('[aria-busy]'),
      await status.elementHandle(),
      { polling: 200, timeout: 120_000 },
    );
  }
  return page.evaluate(() =>
    window.longTasks.filter((task) => task.startTime > window.began).map((task) => task.duration),
  );
}

function reportTasks(name, tasks) {
  row(
    `${name}: tasks over 50 ms while fitting${tasks.length > 0 ? ` (longest ${Math.max(...tasks)} ms)` : ''}`,
    tasks.length,
    '',
  );
}

/** Runs in the page. The milliseconds from each of 21 positions of a slider to the new figure being laid out. */
async function sweep(slider) {
  const times = [];
  for (let i = 0; i <= 20; i++) {
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const began = performance.now();
    slider.value = Number(slider.min) + ((slider.max - slider.min) * i) / 20;
    slider.dispatchEvent(new Event('input', { bubbles: true }));
    document.body.getBoundingClientRect();
    times.push(performance.now() - began);
  }
  return times;
}

const SLIDERS = {
  'nuts.html': ['#divergence [name=step]', '#adaptation [name=target]'],
  'mass.html': ['#scales [name=sy]', '#correlation [name=rho]', '#race [name=rho]', '#funnel [name=depth]'],
  'gauss-newton.html': ['#decay [name=first]', '#limits [name=error]'],
};

const waits = [];
for (let i = 0; i < 5; i++)
  waits.push(
    await visit('', async (page) =>
      (await page.waitForFunction(() => window.firstPosterior, null, { polling: 200 })).jsonValue(),
    ),
  );
row('Landing page: from navigation to a posterior on the screen (two cores)', median(waits), 'ms');

for (const address of ['index.html', 'image.html', 'orbit.html', 'playground.html', 'variational.html']) {
  reportTasks(address, await visit(address, blockingTasks));
}
for (const [address, sliders] of Object.entries(SLIDERS)) {
  await visit(address, async (page) => {
    if (address !== 'nuts.html') reportTasks(address, await blockingTasks(page));
    for (const selector of sliders) {
      await page.locator(selector).scrollIntoViewIfNeeded();
      const times = await page.locator(selector).evaluate(sweep);
      const name = selector.replace(/#(\w+) \[name=(\w+)\]/, '$1, $2');
      row(`Slider (${name}): median redraw (slowest ${Math.max(...times).toFixed(1)} ms)`, median(times), 'ms');
    }
  });
}

const wavelengths = Array.from({ length: 300 }, (_, i) => 2e-6 + i * 1.5e-9);
const large = simulate(new BinaryModelCartesian({ dra: 7, ddec: -11, flux: 0.02 }), vltiOIData({ wavelengths }), {
  seed: 1,
});
await visit('#example=files&maxSep=40', async (page) => {
  await page.setInputFiles('input[type=file]', {
    name: 'large.fits',
    mimeType: '',
    buffer: Buffer.from(writeOIFITS(large)),
  });
  reportTasks(`index.html with ${large.nVis + large.nPhi} data, ten times a usual file`, await blockingTasks(page));
});
await Promise.all([browser.close(), server.close()]);
