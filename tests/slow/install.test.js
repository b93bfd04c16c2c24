import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { root } from '../support/files.js';

test("a project that installs the last commit from git runs the README's first example", () => {
  const cwd = mkdtempSync(join(tmpdir(), 'cobnut-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, 'package.json'), '{ "private": true }');
  writeFileSync(join(cwd, 'main.mjs'), readFileSync(join(root, 'README.md'), 'utf8').match(/^```js\n(.*?)^```/ms)[1]);
  execFileSync('npm', ['install', '--no-audit', `git+${pathToFileURL(root)}`], { cwd });
  expect(execFileSync(process.execPath, ['main.mjs'], { cwd, encoding: 'utf8' })).toMatch(/true[\s\S]*'flux'/);
});
