// Runs the JavaScript in the README and the manual: the blocks of a page in order, as one module.
import { execFile } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, describe, expect, test } from 'vitest';
import { root } from '../support/files.js';

const pages = [
  'README.md',
  ...readdirSync(join(root, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const folder = mkdtempSync(join(tmpdir(), 'cobnut-'));
mkdirSync(join(folder, 'node_modules'));
symlinkSync(root, join(folder, 'node_modules/cobnut'));
afterAll(() => rmSync(folder, { recursive: true }));

describe.each(pages)('%s', (page) => {
  const text = readFileSync(join(root, page), 'utf8');
  const code = [...text.matchAll(/^```js\n(.*?)^```/gms)].map((match) => match[1]).join('\n');

  test('links to files that exist', () => {
    const links = [...text.matchAll(/\]\((?!https?:)([^)#\s]+)/g)].map((match) => match[1]);
    expect(links.filter((link) => !existsSync(join(root, dirname(page), link)))).toEqual([]);
  });

  if (!code) return;
  test('runs', async () => {
    writeFileSync(join(folder, 'page.mjs'), code);
    expect((await promisify(execFile)(process.execPath, ['page.mjs'], { cwd: folder })).stderr).toBe('');
  });
});
