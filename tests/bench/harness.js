// What benchmark jobs share. Everything runs on one core, and peers run on the same core, one after another.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { peerPython } from '../../web/scripts/peers.mjs';
import { root } from '../support/files.js';

export const median = (values) => [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)];

/** The seconds that one call takes, and what it returned. */
export async function timed(work) {
  const began = performance.now();
  const result = await work();
  return { seconds: (performance.now() - began) / 1000, result };
}

/** The median seconds of some calls, after one that is not counted. Each is given its number, for a seed. */
export async function seconds(work, repeats = 5) {
  await work(0);
  const times = [];
  for (let i = 1; i <= repeats; i++) times.push((await timed(() => work(i))).seconds);
  return median(times);
}

/** Runs peers/<script>.py, which reads JSON and prints JSON as its last line. Undefined with --no-peers. */
export function peer(script, input) {
  if (process.argv.includes('--no-peers')) return undefined;
  const output = execFileSync(peerPython(), [join(root, 'tests/bench/peers', `${script}.py`)], {
    input: JSON.stringify(input, (_, value) => (ArrayBuffer.isView(value) ? Array.from(value) : value)),
    env: { ...process.env, OMP_NUM_THREADS: '1', JAX_ENABLE_X64: '1', JAX_PLATFORMS: 'cpu', MPLBACKEND: 'agg' },
    stdio: ['pipe', 'pipe', 'inherit'],
    maxBuffer: 2 ** 28,
  });
  return JSON.parse(output.toString().trim().split('\n').at(-1));
}

const rounded = (value) => Number(value.toPrecision(3)).toLocaleString('en', { maximumFractionDigits: 6 });

/**
 * Prints a row of the table, and returns how many times better cobnut is than the best of `peers`, which are values
 * by name. A unit that ends in "/s" is a rate, for which higher is better.
 */
export function row(name, value, unit, peers = {}) {
  const others = Object.entries(peers).filter(([, other]) => other !== undefined);
  const ratio = Math.min(...others.map(([, other]) => (unit.endsWith('/s') ? value / other : other / value)));
  const listed = others.map(([who, other]) => `${who} ${rounded(other)}`).join(', ');
  console.log(`| ${name} | ${rounded(value)} ${unit} | ${listed} | ${others.length > 0 ? `${rounded(ratio)}×` : ''} |`);
  return ratio;
}

/** For what a page does beside its workers or its compiler, which on one core would only measure their contention. */
export function useTwoCores() {
  if (process.platform === 'linux') execFileSync('taskset', ['-apc', '0,1', String(process.pid)]);
}
