// The C++ builds, each in its own folder under build/.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, toolchain } from './toolchain.mjs';

/**
 * @param {'wasm' | 'sanitized' | 'native' | 'tidy'} kind
 * @returns {string} the build folder
 */
export function configure(kind) {
  const { prefix, headers, emscripten, tool } = toolchain();
  const native = {
    CMAKE_CXX_COMPILER: join(prefix, 'bin', 'clang++'),
    CMAKE_PREFIX_PATH: prefix,
    CMAKE_UNITY_BUILD: 'ON',
  };
  const settings = {
    wasm: {
      CMAKE_TOOLCHAIN_FILE: join(emscripten, 'cmake/Modules/Platform/Emscripten.cmake'),
      COBNUT_HEADERS: headers,
      COBNUT_QUICK_LINK: process.env.COBNUT_QUICK_LINK ? 'ON' : 'OFF',
      CMAKE_UNITY_BUILD: process.env.COBNUT_QUICK_LINK ? 'OFF' : 'ON',
    },
    sanitized: { ...native, COBNUT_SANITIZE: 'ON', CMAKE_INSTALL_MESSAGE: 'NEVER', COBNUT_TESTS: 'ON' },
    native: { ...native, CMAKE_BUILD_TYPE: 'Release', COBNUT_BENCHMARKS: 'ON' },
    tidy: { ...native, COBNUT_TESTS: 'ON', COBNUT_BENCHMARKS: 'ON' },
  }[kind];
  const folder = join(root, 'build', kind === 'wasm' && process.env.COBNUT_QUICK_LINK ? 'wasm-quick' : kind);
  const flags = Object.entries({
    ...settings,
    CMAKE_CXX_COMPILER_LAUNCHER: 'ccache',
    CMAKE_MAKE_PROGRAM: join(prefix, 'bin', 'ninja'),
  }).map(([k, v]) => `-D${k}=${v}`);
  const record = join(folder, 'settings.txt');
  if (kind === 'tidy' || !existsSync(record) || readFileSync(record, 'utf8') !== flags.join('\n')) {
    tool('cmake', ['-S', root, '-B', folder, '-G', 'Ninja', '--log-level=WARNING', ...flags]);
    writeFileSync(record, flags.join('\n'));
  }
  return folder;
}

/**
 * @param {Parameters<typeof configure>[0]} kind
 * @param {string[]} targets
 */
export function compile(kind, ...targets) {
  const folder = configure(kind);
  toolchain().tool('ninja', ['-C', folder, '--quiet', '-k', '0', ...targets]);
  return folder;
}

/** Installs the sanitized core, and builds and runs a program that finds it as any other project would. */
export function runNativeExample() {
  const { prefix, tool } = toolchain();
  const [installed, folder] = [join(root, 'build/installed'), join(root, 'build/example')];
  tool('cmake', ['--install', compile('sanitized', 'cobnut'), '--prefix', installed]);
  const settings = [
    `-DCMAKE_PREFIX_PATH=${installed};${prefix}`,
    `-DCMAKE_CXX_COMPILER=${join(prefix, 'bin', 'clang++')}`,
  ];
  tool('cmake', ['-S', 'tests/package/native', '-B', folder, '-G', 'Ninja', '--log-level=WARNING', ...settings]);
  tool('ninja', ['-C', folder, '--quiet']);
  run(join(folder, 'example'), []);
}
