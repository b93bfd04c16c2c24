import { expect, test } from 'vitest';
import { expectNear, outputOf, useSite } from '../support/site.js';

const visit = useSite();
const linkTo = (settings) => `playground.html#${new URLSearchParams(settings)}`;
const pressRun = (site) => site.after(() => site.page.getByRole('button', { name: 'Run' }).click());
const MEAN = "const model = new Model({ data }).addVariable('mu', new Flat()).observe('y', new Normal('mu', 2));";

test('every example runs, and a script repeats one', () =>
  visit('playground.html', async (site, page) => {
    await site.settled();
    // The posterior means of eight schools, to within five times the Monte Carlo error.
    const { mu, tau } = await site.rows('#summary');
    expectNear([mu[0], 0.08], 4.41, 5);
    expectNear([tau[0], 0.08], 3.6, 5);
    expect((await outputOf(await site.offered('Script'), 'draws.csv')).equals(await site.offered('Draws'))).toBe(true);
    await page.getByLabel('theta[2]').check();
    await page.locator('#trace svg[aria-label*="theta[2]"]').waitFor();
    expect(await site.barriers()).toEqual([]);
    for (const [example, name, truth] of [
      ['line', 'slope', 0.8],
      ['logistic', 'slope', 1.6],
      ['peak', 'centre', 6.42],
    ]) {
      expect(await site.after(() => page.selectOption('[name=example]', example))).toBe('done');
      expectNear((await site.rows('#summary'))[name], truth);
    }
  }));

test('code from a link waits for a click, and an endless loop can be cancelled', () =>
  visit(linkTo({ code: "console.info('ran'); for (;;);" }), async (site, page) => {
    const said = [];
    page.on('console', (message) => said.push(message.text()));
    expect(await site.text('#from-link')).toMatch(/has not been run/);
    await site.type('seed', '2');
    await page.locator('[name=seed]').press('Enter');
    await site.drop({ name: 'y.csv', bytes: 'y\n1\n' });
    await page.getByText('y.csv is loaded').waitFor();
    expect(await page.locator('.status').getAttribute('data-state')).toBeNull();
    expect(said).toEqual([]);

    await page.getByRole('button', { name: 'Run' }).click();
    await expect.poll(() => said, { timeout: 20_000 }).toEqual(['ran']);
    await page.getByRole('button', { name: 'Cancel' }).click();
    expect(await site.settled()).toBe('cancelled');

    await page
      .getByRole('textbox', { name: 'Model' })
      .fill(`import { Model } from 'cobnut';\n\n${MEAN.replace("'mu', 2", "'nu', 2")}`);
    expect(await site.after(() => page.keyboard.press('Control+Enter'))).toMatch(/^failed: Line 3 of the model: .*nu/s);
  }));

test('a table gives the same draws however it was saved, and a broken one is refused', () =>
  visit(linkTo({ code: MEAN, data: 'y\n1.5\n2.5\n-1\n5' }), async (site) => {
    await pressRun(site);
    const { mu } = await site.rows('#summary');
    expectNear([mu[0], 0.03], 2);
    expectNear([mu[1], 0.03], 1);
    const clean = await site.offered('Draws');
    const saved = {
      'excel.csv': '\ufeffname;y;\r\n"a;b";1,5;\r\nc;2,5;\r\nd;-1;\r\ne;5;\r\n;;\r\n',
      'unicode.txt': Buffer.from('\ufeffy\tnote\r\n1.5\tNA\r\n2.5\t1\r\n−1\t2\r\n5\t3', 'utf16le'),
      'aligned.dat': '# by hand\n  y    x\n 1.5   1\n 2.5   2\n-1.0   3\n 5e0   4\n',
      'stan.json': '{"N": 4, "y": [1.5, 2.5, -1, 5]}',
    };
    for (const [name, bytes] of Object.entries(saved)) {
      await site.drop({ name, bytes });
      await site.page.getByText(`${name} is loaded`).waitFor();
      expect(await pressRun(site), name).toBe('done');
      expect((await site.offered('Draws')).equals(clean), name).toBe(true);
    }
    expect(await site.refusalOf({ name: 'empty.csv', bytes: ' \n' })).toMatch(/empty/);
    expect(await site.refusalOf({ name: 'ragged.csv', bytes: 'x,y\n1,2\n3\n' })).toMatch(/row 2 has 1 entries/);
    expect(await site.refusalOf({ name: 'bare.csv', bytes: '1,2\n3,4\n' })).toMatch(/must name the columns/);
    expect(await site.refusalOf({ name: 'sheet.xlsx', bytes: [80, 75, 3, 4, 0, 0] })).toMatch(/not a text file/);
    expect((await site.rows('#summary')).mu).toEqual(mu);
  }));

test('a name from a file stays text in the page, the figures, the script and the draws', () => {
  const name = '=1+<b>x</b>&"\'';
  const code = 'const model = new Model().addVariable(Object.keys(data)[0], new Normal(0, 1));';
  return visit(linkTo({ code, data: `"${name.replace('"', '""')}",z\n1,2` }), async (site, page) => {
    await pressRun(site);
    expect(Object.keys(await site.rows('#summary'))).toEqual([name]);
    expect(await page.locator('.cards b').count()).toBe(0);
    const svg = (await site.download('#corner .download')).toString();
    const labels = await page.evaluate(
      (text) =>
        [...new DOMParser().parseFromString(text, 'image/svg+xml').querySelectorAll('text, parsererror')].map(
          (each) => each.textContent,
        ),
      svg,
    );
    expect(labels[0]).toBe(name);
    const draws = await site.offered('Draws');
    for (const heading of draws.toString().split('\n')[0].split(',')) expect(heading).toMatch(/^\w+$/);
    expect((await outputOf(await site.offered('Script'), 'draws.csv')).equals(draws)).toBe(true);
  });
});
