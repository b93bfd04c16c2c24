// Installs the pinned compilers once, outside the checkout, and runs programs with them.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const cache =
  process.env.COBNUT_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'cobnut');

const COMPILERS = [
  'emscripten=4.0.9',
  'eigen=5.0.1',
  'xsimd=14.2.0',
  'cmake=4.4.4',
  'ninja=1.13.2',
  'catch2=3.16.0',
  'benchmark=1.9.5',
  'clang-tools=21.1.8',
  'clangxx=21.1.8',
  'compiler-rt=21.1.8',
  'ccache=4.14',
];
// This Emscripten depends on Binaryen 117, which fails every optimised link. pigz has the Zopfli compressor.
const BINARYEN = ['binaryen=121', 'pigz=2.8'];

/**
 * Runs a program from the checkout's root, and ends this one if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: 'inherit', ...options });
  if (status === 0) return;
  console.error(`${program} failed: ${error?.message ?? `exit status ${status}`}`);
  process.exit(status ?? 1);
}

/** @param {string[]} packages */
function environmentWith(packages) {
  const prefix = join(cache, createHash('sha256').update(packages.join()).digest('hex').slice(0, 12));
  const finished = join(prefix, '.installed');
  if (existsSync(finished)) return prefix;
  const installer = [process.env.MAMBA_EXE, 'micromamba', 'mamba', process.env.CONDA_EXE, 'conda'].find(
    (name) => name && spawnSync(name, ['--version']).status === 0,
  );
  if (!installer) {
    console.error('cobnut installs its compilers from conda-forge, and needs micromamba, mamba or conda on PATH.');
    console.error('See https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html');
    process.exit(1);
  }
  console.error(`Installing ${packages.join(' ')} into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  run(installer, ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', '--override-channels', ...packages]);
  writeFileSync(finished, '');
  return prefix;
}

export function toolchain() {
  const prefix = environmentWith(COMPILERS);
  // The prefix's other headers are native ones, which must not be on a WebAssembly compile line.
  const headers = join(prefix, 'header-only');
  mkdirSync(headers, { recursive: true });
  for (const [name, folder] of Object.entries({
    Eigen: 'eigen3/Eigen',
    unsupported: 'eigen3/unsupported',
    xsimd: 'xsimd',
  })) {
    if (!existsSync(join(headers, name))) symlinkSync(join(prefix, 'include', folder), join(headers, name));
  }
  const emscripten = join(prefix, 'lib', 'emscripten-4.0.9');
  const binaryen = environmentWith(BINARYEN);
  const env = {
    ...process.env,
    PATH: [emscripten, join(prefix, 'bin'), process.env.PATH].join(delimiter),
    EMSDK_PYTHON: join(prefix, 'bin', 'python3'),
    EM_BINARYEN_ROOT: binaryen,
    CCACHE_DIR: join(cache, 'ccache'),
    CCACHE_BASEDIR: root,
    CCACHE_NOHASHDIR: '1',
  };
  /** @type {(program: string, args: string[]) => void} */
  const tool = (program, args) => run(join(prefix, 'bin', program), args, { env });
  return { prefix, binaryen, headers, emscripten, env, tool };
}

/** Installs the npm dependencies if any is missing. */
export function installPackages() {
  if (spawnSync('npm', ['ls', '--include=dev'], { cwd: root }).status !== 0) run('npm', ['ci', '--ignore-scripts']);
}
