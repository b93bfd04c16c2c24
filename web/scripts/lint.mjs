// Formatters and linters, over the source and the tests.
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { configure } from './cmake.mjs';
import { root, run, toolchain } from './toolchain.mjs';

/** @param {string[]} folders */
function cppFiles(...folders) {
  return folders
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((file) => join(folder, String(file))))
    .filter((file) => /\.[ch]pp$/.test(file));
}

export function format() {
  toolchain().tool('clang-format', ['-i', ...cppFiles('cpp', 'tests')]);
  run('npx', ['biome', 'check', '--write']);
}

export function lint() {
  toolchain().tool('clang-format', ['--dry-run', '--Werror', ...cppFiles('cpp', 'tests')]);
  run('npx', ['biome', 'ci', '--error-on-warnings']);
  run('npx', ['tsc', '-p', '.']);
}

/** clang-tidy takes minutes, most of them spent in Eigen, so it reads the few units of a unity build. */
export function tidy() {
  toolchain().tool('run-clang-tidy', [
    '-p',
    configure('tidy'),
    '-quiet',
    '-j',
    String(availableParallelism()),
    '/Unity/|/tests/',
  ]);
}
