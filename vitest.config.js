import { defineConfig } from 'vitest/config';

// Tests import the built package by name. Node loads it itself, as it does for users.
const project = (name, testTimeout) => ({
  test: {
    name,
    include: [`tests/${name}/**/*.test.js`],
    testTimeout,
    hookTimeout: testTimeout,
    server: { deps: { external: [/\/dist\//] } },
  },
});

export default defineConfig({
  test: {
    maxWorkers: 2,
    // Biome's rule against focused tests takes `fit` for one, so they are refused here instead.
    allowOnly: false,
    projects: [
      project('web', 120_000),
      project('browser', 180_000),
      project('package', 240_000),
      project('slow', 3_600_000),
    ],
  },
});
