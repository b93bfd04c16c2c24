// The native Google Benchmark suite, as rows.
import { execFileSync } from 'node:child_process';
import { compile } from '../../../web/scripts/cmake.mjs';
import { row } from '../harness.js';

const program = `${compile('native', 'kernel_benchmarks')}/kernel_benchmarks`;
const { benchmarks } = JSON.parse(execFileSync(program, ['--benchmark_format=json', '--benchmark_min_time=0.1s']));
for (const { name, cpu_time: nanoseconds } of benchmarks) row(`native ${name}`, nanoseconds, 'ns');
