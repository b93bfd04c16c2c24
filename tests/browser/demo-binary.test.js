import { BinaryModelCartesian, nrmOIData, simulate, writeOIFITS } from 'cobnut/interferometry';
import { describe, expect, test } from 'vitest';
import { hasShared } from '../support/files.js';
import { expectNear, outputOf, sharedFile, useSite } from '../support/site.js';

const visit = useSite();

function maskFile(name, target, truth = { dra: 120, ddec: 160, flux: 0.05 }) {
  return { name, bytes: writeOIFITS(simulate(new BinaryModelCartesian(truth), nrmOIData(), { seed: 1 }), { target }) };
}

test('the landing page fits its example, draws every figure, and exports a script that repeats it', () =>
  visit('', async (site, page) => {
    expect(await site.settled()).toBe('done');
    expect(await site.text('#verdict h2')).toBe('A companion is detected');
    const facts = await site.facts('#verdict');
    expectNear(facts.Separation, Math.hypot(7.4, 11.2));
    expectNear(facts['Position angle'], (Math.atan2(7.4, -11.2) * 180) / Math.PI);
    expectNear(facts['Flux ratio'], 2);
    expectNear(facts['Primary’s diameter'], 1.6);
    expect(await page.locator('.card.figure:visible .body > svg').count()).toBe(7);
    const [nuts, width, laplace, , flow] = (await site.rows('#estimates'))['Δα (mas)'];
    for (const approximation of [laplace, flow]) expectNear([approximation, width], nuts, 0.3);
    expect(await site.text('#diagnostics')).toMatch(/No trajectory diverged/);

    const draws = await site.offered('Draws');
    expect(draws.toString().trim().split('\n')).toHaveLength(4001);
    expect((await outputOf(await site.offered('Script'), 'binary.csv')).equals(draws)).toBe(true);
    await page.getByText('Skip to the content').press('Enter');
    expect(await page.evaluate(() => [document.activeElement.id, location.hash])).toEqual(['main', '']);
    expect(await site.barriers()).toEqual([]);
  }));

test('a link restores its settings, and each of two solutions can be shown', () =>
  visit('#example=mirror&draws=300&prior.flux=Uniform(0,+0.5)', async (site, page) => {
    await site.settled();
    expect(await site.text('#verdict h2')).toMatch(/ambiguous/);
    expect(await site.text('#diagnostics')).toMatch(/1,200 draws/);
    expect((await site.offered('Script')).toString()).toContain('flux: new Uniform(0, 0.5)');
    const modes = await site.rows('#modes');
    expect(modes[1][0] + modes[2][0]).toBeCloseTo(100, -0.5);
    const [first] = (await site.facts('#verdict'))['Position angle'];
    await page.getByLabel('Show solution 2').check();
    await page.getByText('This is solution 2').waitFor();
    const [second, error] = (await site.facts('#verdict'))['Position angle'];
    expectNear([Math.abs(first - second), error], 180);

    await site.after(() => page.selectOption('[name=example]', 'single'));
    expect(await site.text('#verdict h2')).toBe('No companion is detected');
    expect(await page.locator('#modes').isHidden()).toBe(true);
    expect(new URL(page.url()).hash).toBe('#example=single&draws=300');
  }));

test('names from files stay text, and a bad file or setting leaves the result in place', () =>
  visit('#example=files&draws=200', async (site, page) => {
    expect(await site.text('[role=status]')).toMatch(/Drop them here again/);
    const target = '=<i>"x\'`&';
    const file = maskFile('<img src=x>\'"`\n.fits', target);
    expect(await site.after(() => site.drop(file))).toBe('done');
    expect(await site.text('#verdict h2')).toBe(`${target}: a companion is detected`);
    expect(await page.locator('main :is(i, img)').count()).toBe(0);
    expectNear((await site.facts('#verdict')).Separation, 200);
    const draws = await site.offered('Draws');
    expect((await outputOf(await site.offered('Script'), 'binary.csv', [file])).equals(draws)).toBe(true);

    const before = await site.text('.cards');
    expect(await site.refusalOf({ name: 'empty.fits', bytes: [] })).toBe('empty.fits is empty.');
    expect(await site.refusalOf({ name: 'notes.txt', bytes: 'Clouds all night.' })).toMatch(/FITS/);
    expect(await site.refusalOf({ name: 'cut.fits', bytes: file.bytes.slice(0, 12_000) })).toMatch(/cannot be read/);
    expect(await site.after(() => site.type('prior.flux', 'alert(1)'))).toMatch(/The prior of flux/);
    await site.after(() => site.type('prior.flux', ''));
    expect(await site.after(() => site.type('from', '20'))).toMatch(/wavelength/);
    expect(await site.text('.cards')).toBe(before);
    expect(await page.locator('.stale:visible').count()).toBe(0);
  }));

test('a run can be cancelled while it streams, and the site then works with no network', () =>
  visit('#example=mask&draws=100000&chains=16', async (site, page) => {
    await page.locator('#corner [data-mark=histogram]').first().waitFor({ state: 'attached' });
    await page.getByRole('button', { name: 'Cancel' }).press('Enter');
    expect(await site.settled()).toBe('cancelled');
    await expect.poll(() => page.workers().length, { timeout: 10_000 }).toBe(0);

    await page.waitForFunction(() => navigator.serviceWorker.controller);
    await page.context().setOffline(true);
    await site.type('draws', '200');
    expect(await site.after(() => site.type('chains', '2'))).toBe('done');
    expectNear((await site.facts('#verdict')).Separation, Math.hypot(120, 95));
    await page.getByRole('link', { name: 'Learn' }).click();
    await page.locator('#divergence .facts').waitFor();
  }));

test('targets are offered, not mixed', () =>
  visit('#example=files&draws=200', async (site, page) => {
    await site.after(() =>
      site.drop(maskFile('a.fits', 'Alpha'), maskFile('b.fits', 'Beta', { dra: -150, ddec: 0, flux: 0.1 })),
    );
    expect(await site.text('#report')).toMatch(/2 targets, and only Alpha is used/);
    await site.after(() => page.selectOption('[name=target]', 'Beta'));
    expectNear((await site.facts('#verdict'))['Position angle'], 270);
    expect(page.url()).toContain('target=Beta');
  }));

describe.skipIf(!hasShared)('real files', () => {
  test('AX Cir gives its known companion', () =>
    visit('#example=files&draws=300', async (site) => {
      await site.after(() => site.drop(sharedFile('oifits/pionier_axcir.oifits')));
      const facts = await site.facts('#verdict');
      expectNear([facts.Separation[0], 0.2], 29.2, 1);
      expectNear([facts['Position angle'][0], 0.3], 167.6, 1);
      expectNear([facts['Flux ratio'][0], 0.1], 0.9, 1);
      expect((await site.rows('#report')).Used).toEqual([900, 600]);
      expect(await site.refusalOf(sharedFile('oifits/midi_ngc5128_visonly.oifits'))).toMatch(/OI_VIS/);
    }));
});
