// Bundles the package into dist/. Nothing in it is loaded by URL: the binary and the worker are embedded as text.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { compile } from './cmake.mjs';
import { root, run, toolchain } from './toolchain.mjs';

// These are left off, since checking the trailer's sum would delay every start.
const [GZIP_HEADER, GZIP_TRAILER] = [10, 8];
const FEATURES = ['simd', 'exception-handling', 'bulk-memory', 'nontrapping-float-to-int'].map(
  (name) => `--enable-${name}`,
);

/**
 * @param {string} folder of the WebAssembly build
 * @param {Record<string, string>} texts
 * @returns {import('esbuild').BuildOptions}
 */
function embedding(folder, texts) {
  /** @type {import('esbuild').Plugin} */
  const plugin = {
    name: 'embedded',
    setup(bundler) {
      bundler.onResolve({ filter: /^embedded:/ }, ({ path }) =>
        path === 'embedded:glue' ? { path: join(folder, 'core.mjs') } : { path, namespace: 'text' },
      );
      if (!texts['embedded:binary'])
        bundler.onResolve({ filter: /\/packed\.js$/ }, ({ path }) => ({ path, namespace: 'text' }));
      bundler.onLoad({ filter: /./, namespace: 'text' }, ({ path }) => ({
        contents: texts[path] ?? '',
        loader: 'text',
      }));
    },
  };
  // With no import.meta.url in the glue, users' bundlers do not look for a .wasm file.
  return {
    absWorkingDir: root,
    bundle: true,
    target: 'es2022',
    plugins: [plugin],
    define: { 'import.meta.url': '""' },
    logLevel: 'warning',
  };
}

/**
 * The binary, as a bare deflate stream. Sorting its functions by name puts those that are alike within gzip's
 * reach of each other.
 * @param {string} folder
 */
function packedBinary(folder) {
  const [linked, sorted] = ['core.wasm', 'sorted.wasm'].map((name) => join(folder, name));
  const tool = (/** @type {string} */ name) => join(toolchain().binaryen, 'bin', name);
  const deflate = (/** @type {string[]} */ ...args) =>
    execFileSync(tool('pigz'), ['-nc', ...args], { maxBuffer: 2 ** 26 }).subarray(GZIP_HEADER, -GZIP_TRAILER);
  if (process.env.COBNUT_QUICK_LINK) return deflate(linked);
  run(tool('wasm-opt'), [linked, ...FEATURES, '--reorder-functions-by-name', '--strip-debug', '-o', sorted]);
  return deflate('-11', '--iterations', '5', '--blocksize', '4096', sorted);
}

export async function buildPackage() {
  const folder = compile('wasm', 'core');
  rmSync(join(root, 'dist'), { recursive: true, force: true });
  await build({
    ...embedding(folder, {}),
    entryPoints: ['web/src/workers/worker.ts'],
    outfile: 'dist/worker.js',
    format: 'iife',
    minify: true,
  });
  const texts = {
    'embedded:worker': readFileSync(join(root, 'dist/worker.js'), 'utf8'),
    // Compressed first, because base 64 hides the binary's patterns from a server's compression.
    'embedded:binary': packedBinary(folder).toString('base64'),
  };
  await build({
    ...embedding(folder, texts),
    entryPoints: {
      index: 'web/src/index.ts',
      interferometry: 'web/src/interferometry/index.ts',
      plot: 'web/src/plot/index.ts',
    },
    external: ['@observablehq/plot'],
    outdir: 'dist',
    chunkNames: 'shared-[hash]',
    format: 'esm',
    splitting: true,
  });
  run('npx', ['tsc', '-p', 'web']);

  // `require` gets the same modules, so that a program never holds two copies of a class.
  for (const name of ['index', 'interferometry', 'plot'])
    writeFileSync(join(root, `dist/${name}.cjs`), `module.exports = require('./${name}.js');\n`);
  cpSync(join(root, 'dist/types'), join(root, 'dist/types-cjs'), { recursive: true });
  writeFileSync(join(root, 'dist/types-cjs/package.json'), '{ "type": "commonjs" }\n');
}
