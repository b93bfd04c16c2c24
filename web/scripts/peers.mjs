// The Python environment of the programs that cobnut is benchmarked and checked against.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cache, root, run } from './toolchain.mjs';

export function peerPython() {
  if (process.env.COBNUT_PYTHON) return process.env.COBNUT_PYTHON;
  const folder = join(cache, 'peers');
  const python = join(folder, 'bin', 'python');
  const requirements = join(root, 'tests/bench/peers/requirements.txt');
  const record = join(folder, '.installed');
  if (!existsSync(record) || readFileSync(record, 'utf8') !== readFileSync(requirements, 'utf8')) {
    run('python3', ['-m', 'venv', folder]);
    run(python, ['-m', 'pip', 'install', '--quiet', '-r', requirements]);
    writeFileSync(record, readFileSync(requirements));
  }
  return python;
}
