// Playwright cannot drive a stock Firefox, so Puppeteer does, over WebDriver BiDi.
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BinaryModelCartesian, nrmOIData, simulate, writeOIFITS } from 'cobnut/interferometry';
import { launch } from 'puppeteer-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { findBrowser } from '../support/browser.js';
import { expectNear, numbersIn, serveSite } from '../support/site.js';

const folder = mkdtempSync(join(tmpdir(), 'cobnut-firefox-'));
/** Firefox calls home as it starts. Everything but the site goes to this proxy, which hangs up. */
const deadEnd = createServer((socket) => socket.destroy());
let server;
let browser;

beforeAll(async () => {
  await once(deadEnd.listen(0, '127.0.0.1'), 'listening');
  const proxies = ['http', 'ssl'].flatMap((scheme) => [
    [`network.proxy.${scheme}`, '127.0.0.1'],
    [`network.proxy.${scheme}_port`, deadEnd.address().port],
  ]);
  server = await serveSite();
  browser = await launch({
    browser: 'firefox',
    executablePath: findBrowser('COBNUT_FIREFOX', ['firefox-esr', 'firefox']),
    timeout: 120_000,
    extraPrefsFirefox: {
      ...Object.fromEntries(proxies),
      'network.proxy.type': 1,
      'network.proxy.failover_direct': false,
      'network.proxy.allow_bypass': false,
      'network.dns.disabled': true,
      'network.trr.mode': 5,
      'network.captive-portal-service.enabled': false,
      'network.connectivity-service.enabled': false,
    },
  });
});

afterAll(async () => {
  await Promise.all([browser?.close(), server?.close()]);
  deadEnd.close();
  rmSync(folder, { recursive: true });
});

async function visit(address, act) {
  const page = await browser.newPage();
  const problems = [];
  page.setDefaultTimeout(120_000);
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  page.on('pageerror', (error) => problems.push(String(error)));
  await page.goto(server.url + address);
  await act(page, async (selector) => numbersIn(await page.$eval(selector, (element) => element.textContent)));
  expect(problems).toEqual([]);
  await page.close();
}

test('the binary page fits its example and a file', () =>
  visit('', async (page, numbers) => {
    await page.waitForSelector('.status[data-state=done]');
    expectNear(await numbers('#verdict dd'), Math.hypot(7.4, 11.2));
    await page.waitForFunction(() => document.querySelectorAll('.card.figure .body > svg').length === 7);

    const data = simulate(new BinaryModelCartesian({ dra: 120, ddec: 160, flux: 0.05 }), nrmOIData(), { seed: 1 });
    writeFileSync(join(folder, 'mask.fits'), writeOIFITS(data, { target: 'Mask' }));
    await (await page.$('input[type=file]')).uploadFile(join(folder, 'mask.fits'));
    await page.waitForFunction(() => document.querySelector('#verdict h2').textContent.startsWith('Mask'));
    expectNear(await numbers('#verdict dd'), 200);
  }));

test('a tutorial follows the keyboard', () =>
  visit('mass.html', async (page, numbers) => {
    const ratio = '#correlation tbody td:last-child';
    await page.waitForSelector(ratio);
    expect(await numbers(ratio)).toEqual([3]);
    await page.focus('#correlation [name=rho]');
    await page.keyboard.press('End');
    expect((await numbers(ratio))[0]).toBeCloseTo(Math.sqrt(1.99 / 0.01), 1);
  }));
