// npm run bench -- [job …] [--no-peers]. It prints a Markdown table for each file in jobs/.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { basename, join } from 'node:path';
import { root } from '../support/files.js';

const folder = join(root, 'tests/bench/jobs');
const flags = process.argv.slice(2).filter((argument) => argument.startsWith('--'));
const named = process.argv.slice(2).filter((argument) => !flags.includes(argument));
const pinned = process.platform === 'linux' ? ['taskset', '-c', '0'] : [];

console.log(`${cpus()[0].model}, Node ${process.version}, ${pinned.length > 0 ? 'one core' : 'not pinned to a core'}`);
for (const job of named.length > 0 ? named : readdirSync(folder).map((file) => basename(file, '.js'))) {
  console.log(`\n| ${job} | cobnut | Peers | Against the best |\n|---|---|---|---|`);
  const [program, ...args] = [...pinned, process.execPath, join(folder, `${job}.js`), ...flags];
  if (spawnSync(program, args, { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
