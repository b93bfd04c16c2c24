import { describe, expect, test } from 'vitest';
import { hasShared } from '../support/files.js';
import { expectNear, outputOf, sharedFile, useSite } from '../support/site.js';

const visit = useSite();

test('an orbit gives its masses, and its tables can be dropped one after the other', () =>
  visit('orbit.html#draws=300', async (site, page) => {
    expect(await site.settled()).toBe('done');
    const facts = await site.facts('#verdict');
    const total = (11.6 / 24) ** 3 / (71.3 / 365.25) ** 2;
    expectNear(facts.Period, 71.3);
    expectNear(facts.Primary, total / 1.72);
    expectNear(facts.Secondary, (0.72 * total) / 1.72);
    expect(await page.locator('#sky [data-mark=track]').count()).toBe(40);
    expect(await page.locator('#velocities [data-mark=velocities]').count()).toBe(2);
    expect(await site.barriers()).toEqual([]);

    const name = '<b>\'"`.csv';
    const positions = { name, bytes: `# ${name}\n${await site.offered('Example positions')}` };
    const velocities = { name: 'rv.csv', bytes: await site.offered('Example velocities') };
    await site.after(() => site.drop(positions));
    expect(await site.text('#verdict')).toMatch(/Positions alone/);
    expect(await page.locator('#velocities').isHidden()).toBe(true);
    await site.after(() => site.drop(velocities));
    expect(await site.rows('#report')).toEqual({ [name]: [12, 0, 0], 'rv.csv': [0, 22, 22] });
    expect(await site.facts('#verdict')).toEqual(facts);
    expect((await outputOf(await site.offered('Script'), 'orbit.csv')).equals(await site.offered('Draws'))).toBe(true);

    expect(await site.refusalOf({ name: 'other.csv', bytes: 'mjd,flux\n59000,2\n' })).toMatch(/measurements/);
    expect(await site.refusalOf({ name: 'typo.csv', bytes: 'mjd,rv,rv_err\n59000,1.O,2\n' })).toMatch(/1\.O/);
    expect(await site.facts('#verdict')).toEqual(facts);
  }));

describe.skipIf(!hasShared)('real tables', () => {
  test('ο Leo has its published masses', () =>
    visit('orbit.html#example=files&draws=300', async (site) => {
      await site.after(() => site.drop(sharedFile('orbits/oleo_astrometry.csv'), sharedFile('orbits/oleo_rv.csv')));
      const facts = await site.facts('#verdict');
      expectNear([facts.Primary[0], 0.005 * 2.074], 2.074, 1);
      expectNear([facts.Secondary[0], 0.005 * 1.841], 1.841, 1);
    }));
});
