// node tests/fuzz/run.js fits|formula [seconds]
// Fuzzes a parser under ASan and UBSan. The corpus, and any input that fails, stay in build/fuzz.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compile } from '../../web/scripts/cmake.mjs';
import { root, run } from '../../web/scripts/toolchain.mjs';
import { fitsFile, observation } from '../support/oifits.js';

const TARGETS = {
  fits: {
    longest: 40_000,
    seeds: () =>
      [observation(), observation({ stations: 3, channels: 1, frames: 1 })].map((tables) => fitsFile(tables)),
    words:
      'OI_VIS2 OI_T3 OI_TARGET OI_WAVELENGTH TSCAL TZERO TUNIT GCOUNT PCOUNT GROUPS ARRNAME _FT _SC rad um 1PD 8X 0D',
  },
  formula: {
    longest: 2000,
    seeds: () => ['a + b * exp(-x[1:5] ^ 2) / 1.5e-3', 'c > 0 ? X[:, None] @ [1, 2] : `odd name`.b ** -sum(y, 0)'],
    words: 'None ** <= >= == != [: ,: 1e+',
  },
};

const [name, seconds = '600'] = process.argv.slice(2);
if (!Object.hasOwn(TARGETS, name)) throw new Error(`Name a target: ${Object.keys(TARGETS).join(' or ')}`);
const { longest, seeds, words } = TARGETS[name];
const corpus = join(root, 'build/fuzz', name);
mkdirSync(corpus, { recursive: true });
for (const [i, seed] of seeds().entries()) writeFileSync(join(corpus, `seed-${i}`), seed);
writeFileSync(`${corpus}.dict`, words.replace(/(\S+) ?/g, '"$1"\n'));
run(join(compile('sanitized', `fuzz_${name}`), 'tests/fuzz', `fuzz_${name}`), [
  corpus,
  `-dict=${corpus}.dict`,
  `-artifact_prefix=${corpus}-`,
  `-max_len=${longest}`,
  `-max_total_time=${seconds}`,
  '-timeout=10',
]);
