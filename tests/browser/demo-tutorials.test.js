// What each tutorial says will happen is checked in its figures.
import { expect, test } from 'vitest';
import { expectNear, useSite } from '../support/site.js';

const visit = useSite();
const slide = (page, lab, name, value) => page.locator(`#${lab} [name=${name}]`).fill(String(value));
const choose = (page, lab, name, value) => page.selectOption(`#${lab} [name=${name}]`, value);
const dotsIn = async (page, lab) =>
  (await page.locator(`#${lab} [data-layer=draws]`).getAttribute('d')).split('M').length - 1;

async function reach(site, lab) {
  await site.page.locator(`#${lab}`).scrollIntoViewIfNeeded();
  expect(await site.settled(`#${lab}`)).toBe('done');
}

test('how NUTS works', () =>
  visit('nuts.html#adaptation.target=0.95', async (site, page) => {
    await page.locator('#adaptation .facts').waitFor();
    expect(Math.abs((await site.facts('#leapfrog'))['Energy error at the end'][0])).toBeLessThan(0.1);
    await slide(page, 'leapfrog', 'step', 0.7);
    expect((await site.facts('#leapfrog'))['Energy error at the end']).toBe('diverged');

    for (let click = 0; click < 12; click++) await page.getByRole('button', { name: 'Next doubling' }).click();
    expect((await site.facts('#tree')).Draw[0]).toBeGreaterThan(1);

    await slide(page, 'divergence', 'step', 0.1);
    expect((await site.facts('#divergence'))['Divergent draws']).toEqual([0]);
    await slide(page, 'divergence', 'step', 0.5);
    expect((await site.facts('#divergence'))['Divergent draws'][0]).toBeGreaterThan(20);
    expect(await dotsIn(page, 'divergence')).toBe(1000);
    expect(page.url()).toContain('divergence.step=0.5');

    const careful = await site.facts('#adaptation');
    expect(careful['Mean acceptance'][0]).toBeGreaterThan(88);
    await slide(page, 'adaptation', 'target', 0.4);
    expect((await site.facts('#adaptation'))['Step size'][0]).toBeGreaterThan(1.5 * careful['Step size'][0]);
    expect(await site.text('#divergence .listing')).toContain('function fixedStep(');
    expect(await site.barriers()).toEqual([]);
  }));

test('why HMC needs a mass matrix', () =>
  visit('mass.html', async (site, page) => {
    await page.locator('#funnel .facts').waitFor();
    // Each row is the four entries of M, the two frequencies and their ratio.
    expect((await site.rows('#scales')).Identity).toEqual([1, 0, 0, 1, 0.3333, 5, 15]);
    expect((await site.rows('#scales')).Diagonal).toEqual([25, 0, 0, 0.1111, 1, 1, 1]);
    expect((await site.rows('#correlation')).Diagonal).toEqual([1, 0, 0, 1, 0.7454, 2.236, 3]);
    expect((await site.rows('#correlation')).Dense).toEqual([2.778, -2.222, -2.222, 2.778, 1, 1, 1]);
    expect((await site.rows('#logs')).Dense).toEqual([14.81, -2.778, -2.778, 2.083, 1, 1, 1]);
    await slide(page, 'logs', 'rho', 0.8);
    expect((await site.rows('#logs')).Diagonal.at(-1)).toBe(3);
    const [identity, diagonal, dense] = Object.values(await site.facts('#race')).flat();
    expect(identity).toBeLessThan(diagonal);
    expect(diagonal).toBeLessThan(dense);

    await reach(site, 'study');
    const costs = await site.rows('#study');
    expect(costs.Identity[1]).toBeGreaterThan(2 * costs.Dense[1]);
    const cancel = async () => {
      await choose(page, 'study', 'effects', 'non-centred');
      await page.getByRole('button', { name: 'Cancel' }).click();
    };
    expect(await site.after(cancel, '#study')).toBe('cancelled');

    const inNeck = async () => Object.values(await site.facts('#funnel'))[0][0];
    expect((await site.facts('#funnel'))['Divergent draws'][0]).toBeGreaterThan(0);
    await choose(page, 'funnel', 'form', 'non-centred');
    // A share of 5% in some 500 effective draws has an error of 1%.
    expectNear([await inNeck(), 1], 5);
    expect(await site.barriers()).toEqual([]);
  }));

test('the Gauss–Newton mass', () =>
  visit('gauss-newton.html', async (site, page) => {
    const steps = async (lab) => (await site.facts(`#${lab}`))['Steps per draw'][0];
    await page.locator('#limits .facts').waitFor();
    const without = await steps('decay');
    await choose(page, 'decay', 'mass', 'curvature');
    expect(await steps('decay')).toBeLessThan(without / 2);

    await reach(site, 'errors');
    const rows = await site.rows('#errors');
    expect(rows['Gauss–Newton without the error terms'][0]).toBeGreaterThan(3 * rows['Gauss–Newton'][0]);
    const [, scale, width, expected] = rows['V²'];
    expectNear([scale, 2 * width], 2);
    expectNear([width / expected, 0.06], 1);

    await reach(site, 'rank');
    const truncated = await steps('rank');
    await site.after(() => slide(page, 'rank', 'rank', 24), '#rank');
    expect(await steps('rank')).toBeLessThan(truncated / 4);
    expect(Object.values(await site.facts('#limits'))[0]).toEqual([0]);
    expect(await site.barriers()).toEqual([]);
  }));

test('variational inference', () =>
  visit('variational.html', async (site, page) => {
    await reach(site, 'guides');
    const rows = await site.rows('#guides');
    // Each row is the ELBO, k̂ and two widths. The best Gaussian has 49% of the width in x.
    expectNear([rows['Full Gaussian'][2], 3], 49);
    for (const flow of ['IAF', 'BNAF']) {
      expect(rows[flow][0]).toBeGreaterThan(-0.05);
      expectNear([rows[flow][2], 3], 100);
    }
    const picture = () => page.locator('#guides [data-layer=draws]').nth(4).getAttribute('d');
    const trained = await picture();
    await page.getByLabel('Point in the training').fill('0');
    expect(await picture()).not.toBe(trained);
    await reach(site, 'weights');
    const facts = await site.facts('#weights');
    expect(facts['Width in y, after'][0]).toBeGreaterThan(facts['Width in y, before'][0]);
    expect(await site.barriers()).toEqual([]);
  }));
