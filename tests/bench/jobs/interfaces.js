import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import { launchChromium, serve } from '../../support/browser.js';
import { root } from '../../support/files.js';
import { eightSchools, varyingIntercept, varyingInterceptData } from '../../support/models.js';
import { median, row, useTwoCores } from '../harness.js';
import { samplerOverhead, timeInterfaces } from '../interfaces.js';

function print(place, table) {
  for (const [name, times] of Object.entries(table)) {
    const [cold, warm, large] = times.map((milliseconds) => Number(milliseconds.toPrecision(2)));
    console.log(`| ${place}: ${name} | ${warm} ms (first call ${cold}, ten times the size ${large}) | | |`);
  }
}

print('Node', await timeInterfaces());
row('Node: a step in 10 dimensions, with a trivial gradient', await samplerOverhead(), 'µs');

const folder = mkdtempSync(join(tmpdir(), 'cobnut-'));
/** Files are compressed beforehand, as a static host's are, so that the server's work is not timed. */
function publish(name, contents) {
  const compressed = gzipSync(contents);
  writeFileSync(join(folder, name), compressed);
  return compressed.length;
}
const bundled = (entry) =>
  buildSync({ entryPoints: [join(root, entry)], write: false, bundle: true, format: 'esm', minify: true })
    .outputFiles[0].contents;
publish('blank.htm', '<!doctype html><title>Benchmark</title>');
publish('interfaces.js', bundled('tests/bench/interfaces.js'));
row("`import 'cobnut'`, minified and gzipped", publish('cobnut.js', bundled('dist/index.js')) / 1000, 'KB');

useTwoCores();
const [server, browser] = await Promise.all([
  serve(folder, { headers: { 'Content-Encoding': 'gzip' } }),
  launchChromium(),
]);
async function inFreshPage(work, argument) {
  const page = await browser.newPage();
  await page.goto(`${server.url}blank.htm`);
  await page.waitForTimeout(300);
  return page.evaluate(work, argument).finally(() => page.close());
}

const firsts = [];
for (let i = 0; i < 7; i++) {
  firsts.push(
    await inFreshPage(async (model) => {
      const began = performance.now();
      await (await import('./cobnut.js')).sample(model, { seed: 1 });
      return performance.now() - began;
    }, eightSchools().toJSON()),
  );
}
row('Chromium: eight schools from a cold import', median(firsts), 'ms');
print('Chromium', await inFreshPage(async () => (await import('./interfaces.js')).timeInterfaces()));
const { longest, cancelling } = await inFreshPage(
  async (model) => (await import('./interfaces.js')).responsiveness(model),
  varyingIntercept(varyingInterceptData()).toJSON(),
);
row('Chromium: the longest wait for the main thread while 1,000 groups sample', longest, 'ms');
row('Chromium: cancelling that', cancelling, 'ms');
await Promise.all([browser.close(), server.close()]);
rmSync(folder, { recursive: true });
