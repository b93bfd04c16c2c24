import { expect, test } from 'vitest';
import { outputOf, useSite } from '../support/site.js';

const visit = useSite();

/** The correlation of the brightness of two of the page's pictures. */
function correlation(page, ids) {
  return page.evaluate(async (cards) => {
    const [a, b] = await Promise.all(
      cards.map(async (id) => {
        const image = Object.assign(new Image(), { src: document.querySelector(`#${id} image`).getAttribute('href') });
        await image.decode();
        const context = new OffscreenCanvas(24, 24).getContext('2d');
        context.drawImage(image, 0, 0, 24, 24);
        const reds = [...context.getImageData(0, 0, 24, 24).data].filter((_, i) => i % 4 === 0);
        const mean = reds.reduce((sum, red) => sum + red) / reds.length;
        return reds.map((red) => red - mean);
      }),
    );
    return a.reduce((sum, x, i) => sum + x * b[i], 0) / (Math.hypot(...a) * Math.hypot(...b));
  }, ids);
}

test('an image sharpens, matches its truth, plays as a film, and is saved', () =>
  visit('image.html#star=yes&npix=24&chains=1&warmup=60&draws=40', async (site, page) => {
    await page.locator('#mean image').waitFor();
    expect(await site.settled()).toBe('done');
    const facts = await site.facts('#verdict');
    expect(facts['Reduced χ²'][0]).toBeLessThan(1.3);
    expect(Math.abs(facts['Light in the star'][0] - 100 / 1.8)).toBeLessThan(3);
    expect(await correlation(page, ['mean', 'truth'])).toBeGreaterThan(0.9);
    expect(await page.locator('#sd [data-mark=beam]').count()).toBe(1);

    await page.getByRole('button', { name: 'Play' }).click();
    await page
      .locator('#film')
      .getByText(/^Draw [2-9] of/)
      .waitFor();
    await page.getByRole('button', { name: 'Pause' }).click();
    const picture = () => page.locator('#mean image').getAttribute('href');
    const linear = await picture();
    await page.selectOption('[name=stretch]', 'log');
    await expect.poll(picture).not.toBe(linear);
    expect(await page.locator('.status').getAttribute('data-state')).toBe('done');

    const fits = await site.offered('Image (FITS)');
    expect(fits.toString('latin1', 0, 2880)).toMatch(/^SIMPLE.*NAXIS1 += +24/);
    expect((await outputOf(await site.offered('Script'), 'image.fits')).equals(fits)).toBe(true);
    expect(await site.refusalOf({ name: 'empty.fits', bytes: [] })).toMatch(/empty/);
    expect(await site.facts('#verdict')).toEqual(facts);
    expect(await site.barriers()).toEqual([]);

    const cancel = async () => {
      await page.selectOption('[name=example]', 'disk');
      await page.getByRole('button', { name: 'Cancel' }).click();
    };
    expect(await site.after(cancel)).toBe('cancelled');
  }));
