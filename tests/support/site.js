// The production build of the site, in a sub-folder of a plain host, as a reader meets it.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import axe from 'axe-core';
import { afterAll, beforeAll, expect } from 'vitest';
import { launchChromium, serve } from './browser.js';
import { root, sharedBytes } from './files.js';

export const serveSite = () => serve(join(root, 'demo/dist'), { base: '/some/folder/' });

export const sharedFile = (path) => ({ name: basename(path), bytes: sharedBytes(`data/${path}`) });

/** The numbers in some text, as the site prints them. */
export const numbersIn = (text) =>
  text
    .replaceAll('−', '-')
    .replace(/,(?=\d{3})/g, '')
    .match(/-?\d+(\.\d+)?(e-?\d+)?/g)
    .map(Number);

export class Visit {
  /** Console errors, uncaught exceptions and requests to other origins. */
  problems = [];

  constructor(page, siteUrl) {
    this.page = page;
    page.on(
      'console',
      (message) => ['error', 'warning'].includes(message.type()) && this.problems.push(message.text()),
    );
    page.on('pageerror', (error) => this.problems.push(String(error)));
    page.context().on('request', (request) => {
      if (!/^(blob|data):/.test(request.url()) && !request.url().startsWith(siteUrl)) this.problems.push(request.url());
    });
  }

  text = (selector) => this.page.locator(selector).innerText();

  /** Waits until the work under `within` has ended and been drawn, and returns how it ended. */
  async settled(within = 'main') {
    const status = this.page.locator(
      `${within} .status:is([data-state=done], [data-state=failed], [data-state=cancelled])`,
    );
    await status.waitFor({ timeout: 150_000 });
    await this.page.locator('[aria-busy]').first().waitFor({ state: 'detached' });
    const state = await status.getAttribute('data-state');
    return state === 'failed' ? `failed: ${await this.text(`${within} .problem`)}` : state;
  }

  /** Does something that starts a run, and waits for that run. */
  async after(action, within = 'main') {
    await this.page.locator(`${within} .status`).evaluate((status) => status.removeAttribute('data-state'));
    await action();
    return this.settled(within);
  }

  /** Drops files on the page, as a file manager does. */
  async drop(...files) {
    const encoded = files.map(({ name, bytes }) => ({ name, text: Buffer.from(bytes).toString('base64') }));
    const dataTransfer = await this.page.evaluateHandle((all) => {
      const transfer = new DataTransfer();
      for (const { name, text } of all)
        transfer.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))], name));
      return transfer;
    }, encoded);
    await this.page.dispatchEvent('main', 'drop', { dataTransfer });
  }

  /** Drops a file that should be refused, and returns the message. */
  async refusalOf(file) {
    await this.drop(file);
    await this.page.locator('.problem', { hasText: file.name }).waitFor();
    return this.text('.problem');
  }

  async type(name, value) {
    const box = this.page.locator(`[name="${name}"]`);
    await box.evaluate((element) => element.closest('details')?.setAttribute('open', ''));
    await box.fill(value);
    await box.blur();
  }

  /** The headline numbers under their names, such as [value, error]. */
  async facts(within) {
    const pairs = await this.page
      .locator(`${within} .facts > div`)
      .evaluateAll((all) => all.map((pair) => [...pair.children].map((part) => part.textContent)));
    return Object.fromEntries(pairs.map(([name, value]) => [name, /\d/.test(value) ? numbersIn(value) : value]));
  }

  /** The numbers of a table, by the name of each row. */
  async rows(within) {
    const rows = await this.page
      .locator(`${within} tbody tr`)
      .evaluateAll((all) => all.map((row) => [...row.children].map((cell) => cell.textContent)));
    return Object.fromEntries(rows.map(([name, ...cells]) => [name, numbersIn(cells.join(' '))]));
  }

  async download(selector) {
    const [download] = await Promise.all([this.page.waitForEvent('download'), this.page.locator(selector).click()]);
    return readFileSync(await download.path());
  }

  offered = (label) => this.download(`.downloads button:has-text("${label}")`);

  /** Serious faults of accessibility in light and dark, and anything that overflows a phone. */
  async barriers() {
    const found = [];
    await this.page.evaluate(axe.source);
    for (const [colorScheme, options] of [
      ['light', {}],
      ['dark', { runOnly: ['color-contrast'] }],
    ]) {
      await this.page.emulateMedia({ colorScheme });
      const { violations } = await this.page.evaluate(
        (given) => window.axe.run({ ...given, resultTypes: ['violations'] }),
        options,
      );
      const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
      found.push(...serious.map(({ id, nodes }) => `${colorScheme}: ${id} at ${nodes[0].target}`));
    }
    const size = this.page.viewportSize();
    await this.page.setViewportSize({ width: 360, height: 740 });
    const width = await this.page.evaluate(() => document.documentElement.scrollWidth);
    await this.page.setViewportSize(size);
    return width > 360 ? [...found, `the page is ${width} pixels wide on a phone`] : found;
  }
}

/** Starts the site and Chromium for a test file. The function that it returns visits a page, which must stay free of errors. */
export function useSite() {
  let server;
  let browser;
  beforeAll(async () => {
    [server, browser] = await Promise.all([serveSite(), launchChromium()]);
  });
  afterAll(() => Promise.all([browser?.close(), server?.close()]));
  return async (address, act, options = {}) => {
    const context = await browser.newContext({ reducedMotion: 'reduce', ...options });
    try {
      const visit = new Visit(await context.newPage(), server.url);
      await visit.page.goto(server.url + address);
      await act(visit, visit.page);
      expect(visit.problems).toEqual([]);
    } finally {
      await context.close();
    }
  };
}

/** Runs an exported script in a new project that has cobnut and some files, and returns a file that it wrote. */
export async function outputOf(script, output, files = []) {
  const folder = mkdtempSync(join(tmpdir(), 'cobnut-script-'));
  try {
    mkdirSync(join(folder, 'node_modules'));
    symlinkSync(root, join(folder, 'node_modules/cobnut'));
    for (const { name, bytes } of [...files, { name: 'script.mjs', bytes: script }])
      writeFileSync(join(folder, name), bytes);
    await promisify(execFile)(process.execPath, ['script.mjs'], { cwd: folder });
    return readFileSync(join(folder, output));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Checks a [value, error] that a page shows against the truth. */
export function expectNear([value, error], truth, sigmas = 4) {
  expect(Math.abs(value - truth)).toBeLessThan(sigmas * error);
}
