import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../support/files.js';

const read = (...path) => readFileSync(join(root, ...path), 'utf8');
const layers = [...read('docs/architecture.md').matchAll(/^\| `cpp\/(\w+)`/gm)].map(([, name]) => name);

test('each folder of the core includes only those above it in the manual', () => {
  const files = readdirSync(join(root, 'cpp'), { recursive: true }).filter((file) => /\.[ch]pp$/.test(file));
  const rank = (path) => layers.indexOf(path.split('/')[0]);
  const upward = files.flatMap((file) =>
    [...read('cpp', file).matchAll(/#include "(.+)"/g)]
      .filter(([, included]) => rank(included) < 0 || rank(included) > rank(file))
      .map(([, included]) => `${file} includes ${included}`),
  );
  expect(files.length).toBeGreaterThan(layers.length);
  expect(upward).toEqual([]);
});
