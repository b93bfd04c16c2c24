// The npm scripts. Each installs what is missing first, so a fresh checkout needs no other command.
import { compile, runNativeExample } from './cmake.mjs';
import { format, lint, tidy } from './lint.mjs';
import { installPackages, run } from './toolchain.mjs';

const [name, ...rest] = process.argv.slice(2);

/** It is imported late, since it needs the npm packages. */
const buildPackage = async () => (await import('./package.mjs')).buildPackage();

async function build() {
  await buildPackage();
  run('npx', ['vite', 'build', 'demo', '--logLevel', 'warn']);
}

/** @type {Record<string, () => unknown>} */
const tasks = {
  package: buildPackage,
  build,
  format,
  async start() {
    await buildPackage();
    run('npx', ['vite', 'demo', ...rest]);
  },
  async lint() {
    await buildPackage();
    lint();
    tidy();
  },
  async cpp() {
    run(`${compile('sanitized', 'core_tests')}/tests/cpp/core_tests`, rest);
  },
  async test() {
    await build();
    lint();
    await tasks.cpp();
    runNativeExample();
    tidy();
    run('npx', ['vitest', 'run', '--project', '!slow']);
  },
  async slow() {
    await buildPackage();
    run('npx', ['vitest', 'run', '--project', 'slow', ...rest]);
  },
  async bench() {
    await buildPackage();
    run('node', ['tests/bench/run.js', ...rest]);
  },
};

installPackages();
await tasks[name]();
