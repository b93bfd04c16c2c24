// The packed tarball, installed outside the checkout and used with no configuration.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import { build, createServer } from 'vite';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import webpack from 'webpack';
import { launchChromium, serve } from '../support/browser.js';
import { hasShared, root, sharedBytes } from '../support/files.js';
import { AX_CIR_START, axCir, expectAxCirPosterior, NRM } from '../support/models.js';
import { expectClose, expectPosterior } from '../support/statistics.js';

const project = mkdtempSync(join(tmpdir(), 'cobnut-'));
const at = (...path) => join(project, ...path);
const run = (program, args, cwd = project) => execFileSync(program, args, { cwd, encoding: 'utf8' });
const page = (script) =>
  `<!doctype html><title>Consumer</title><link rel="icon" href="data:,"><script type="module" src="${script}"></script>`;
let browser;
let tarball;

const JOB = `async () => {
  const { fit, gaussNewtonMass, LogUniform, sample, Uniform } = cobnut;
  const source = new oi.BinaryModelCartesian({ dra: new Uniform(-400, 400), ddec: new Uniform(-400, 400), flux: new LogUniform(1e-4, 1) });
  const model = oi.sceneModel(source, new oi.OIData(${JSON.stringify(NRM.data)}));
  const best = await fit(model, { init: { dra: 110, ddec: -70, flux: 0.01 } });
  const { trace, chains } = await sample(model, { init: best, mass: gaussNewtonMass(model, best), seed: 1, workers: 2 });
  return { trace, chains };
}`;
const program = (
  main = 'cobnut',
  interferometry = 'cobnut/interferometry',
  setUp = '',
) => `import * as cobnut from '${main}';
  import * as oi from '${interferometry}';
  ${setUp}
  Object.assign(globalThis, { cobnut, oi, result: (${JOB})() });`;

beforeAll(async () => {
  // From a copy without the scripts, since npm runs `prepare` regardless, and other tests are using dist/.
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  for (const name of [...manifest.files, 'README.md', 'LICENSE'])
    cpSync(join(root, name), at('source', name), { recursive: true });
  writeFileSync(at('source/package.json'), JSON.stringify(manifest));
  tarball = at(run('npm', ['pack', '--silent', './source']).trim());
  writeFileSync(at('package.json'), '{ "private": true }');
  run('npm', ['install', '--offline', '--no-audit', '--silent', tarball]);
  writeFileSync(at('main.mjs'), program());
  writeFileSync(at('index.html'), page('./main.mjs'));
  browser = await launchChromium();
});

afterAll(async () => {
  await browser?.close();
  rmSync(project, { recursive: true });
});

/** Opens a page, checks its posterior, and returns the number of workers that it started and the URLs that it fetched. */
async function visit(server, then) {
  const tab = await browser.newPage();
  const seen = { workers: 0, urls: [] };
  const errors = [];
  tab.on('worker', () => seen.workers++);
  tab.on('request', (request) => seen.urls.push(request.url()));
  tab.on('pageerror', (error) => errors.push(error.message));
  try {
    await tab.goto(server.url);
    await expect.poll(() => errors[0] ?? tab.evaluate(() => 'result' in globalThis), { timeout: 60_000 }).toBe(true);
    expectPosterior(await tab.evaluate(() => globalThis.result), NRM.posterior);
    await then?.(tab);
    return seen;
  } finally {
    await tab.close();
    await server.close();
  }
}

describe('Node', () => {
  test.each([
    ['import', 'module', "import './main.mjs';"],
    [
      'require',
      'commonjs',
      `const cobnut = require('cobnut'); const oi = require('cobnut/interferometry'); const result = (${JOB})();`,
    ],
  ])('%s', (_, type, script) => {
    const output = run(process.execPath, [
      `--input-type=${type}`,
      '-e',
      `${script} result.then((run) => console.log(JSON.stringify(run)))`,
    ]);
    expectPosterior(JSON.parse(output), NRM.posterior);
  });
});

describe('Chromium, with workers, through', () => {
  const withPage = (folder) => {
    writeFileSync(at(folder, 'index.html'), page('./main.js'));
    return serve(at(folder));
  };
  const settings = { root: project, configFile: false, logLevel: 'silent' };

  test.each([
    ['a Vite build', () => build(settings).then(() => serve(at('dist')))],
    [
      "Vite's dev server",
      async () => {
        const server = await (await createServer({ ...settings, server: { host: '127.0.0.1', port: 0 } })).listen();
        return { url: server.resolvedUrls.local[0], close: () => server.close() };
      },
    ],
    [
      'webpack',
      async () => {
        const stats = await new Promise((resolve) =>
          webpack(
            {
              mode: 'production',
              context: project,
              entry: './main.mjs',
              output: { path: at('webpack') },
              performance: false,
            },
            (_, result) => resolve(result),
          ),
        );
        expect(stats.toString('errors-warnings')).toMatch(/^(webpack .*successfully.*)?$/);
        return withPage('webpack');
      },
    ],
    [
      'esbuild, as a classic script for ES2020',
      () => {
        expect(
          buildSync({
            entryPoints: [at('main.mjs')],
            outfile: at('esbuild/main.js'),
            bundle: true,
            format: 'iife',
            target: 'es2020',
          }).warnings,
        ).toEqual([]);
        return withPage('esbuild');
      },
    ],
  ])('%s', async (_, start) => expect((await visit(await start())).workers).toBe(2));

  test('a module script from a second origin, whose binary is fetched once', async () => {
    const library = await serve(at('node_modules/cobnut/dist'), { headers: { 'Access-Control-Allow-Origin': '*' } });
    cpSync(at('index.html'), at('plain/index.html'));
    writeFileSync(at('plain/main.mjs'), program(`${library.url}index.js`, `${library.url}interferometry.js`));
    const { workers, urls } = await visit(await serve(at('plain'))).finally(library.close);
    expect(workers).toBe(2);
    const fetched = urls.filter((url) => url.startsWith(library.url));
    expect(fetched).toEqual([...new Set(fetched)]);
  });
});

describe('under a strict Content Security Policy', () => {
  function strictSite(folder, setUp) {
    cpSync(at('node_modules/cobnut/dist'), at(folder), { recursive: true });
    cpSync(at('index.html'), at(folder, 'index.html'));
    writeFileSync(at(folder, 'main.mjs'), program('./index.js', './interferometry.js', setUp));
    return serve(at(folder), {
      headers: { 'Content-Security-Policy': "default-src 'none'; img-src data:; script-src 'self' 'wasm-unsafe-eval'" },
    });
  }

  test('work falls back to the calling thread', async () =>
    expect((await visit(await strictSite('strict'))).workers).toBe(0));

  test("a worker can come from the page's own origin", async () => {
    expect((await visit(await strictSite('own', "cobnut.useWorkers(() => new Worker('./worker.js'));"))).workers).toBe(
      2,
    );
  });

  test.skipIf(!hasShared)('AX Cir has its known χ² and posterior', async () => {
    await visit(await strictSite('real'), async (tab) => {
      const given = {
        bytes: [...sharedBytes('data/oifits/pionier_axcir.oifits')],
        model: axCir().toJSON(),
        init: AX_CIR_START,
      };
      const { chi2, draws } = await tab.evaluate(async ({ bytes, model, init }) => {
        const { cobnut, oi } = globalThis;
        const source = new oi.BinaryModelCartesian({
          dra: 6.23,
          ddec: -28.51,
          flux: 0.009,
          primary: new oi.UniformDisk({ diam: 0.82 }),
        });
        return {
          chi2: oi.chi2(source, oi.readOIFITS(new Uint8Array(bytes))),
          draws: await cobnut.sample(model, { init, seed: 1, chains: 2 }),
        };
      }, given);
      expectClose([chi2.vis, chi2.phi], [557.56179, 374.01184], 1e-7);
      expectAxCirPosterior(draws);
    });
  });
});

test.skipIf(process.env.COBNUT_QUICK_LINK)('importing it costs at most 450 KB gzipped', () => {
  const stdin = { contents: "export * from 'cobnut';", resolveDir: project };
  const [{ contents }] = buildSync({ stdin, bundle: true, minify: true, format: 'esm', write: false }).outputFiles;
  expect(gzipSync(contents).length).toBeLessThanOrEqual(450_000);
});

test('publint and arethetypeswrong are clean', () => {
  expect(run('npx', ['publint', 'run', '--strict', tarball], root)).toMatch(/All good/);
  expect(run('npx', ['attw', tarball, '--exclude-entrypoints', 'worker'], root)).toMatch(/No problems found/);
});

test("no file names a module of Node's or a .wasm URL, which bundlers would follow", () => {
  for (const file of readdirSync(at('node_modules/cobnut/dist')).filter((name) => name.endsWith('.js'))) {
    expect(readFileSync(at('node_modules/cobnut/dist', file), 'utf8')).not.toMatch(
      /["']node:|\brequire\(|import\.meta/,
    );
  }
});
