import type { Warning } from 'cobnut';
import {
  type Beam,
  beam,
  fitImage,
  type ImageOptions,
  type OIData,
  render,
  type Source,
  writeFITSImage,
} from 'cobnut/interferometry';
import type { Pixels } from 'cobnut/plot';
import { offerDraws, throttled } from '../engine/draws.js';
import { exampleNamed } from '../engine/examples.js';
import { beginning, type Page } from '../engine/messages.js';
import { type Loaded, type Observed, observe, type Selection } from '../engine/observations.js';
import { literal, script } from '../engine/script.js';

const MAKERS = import.meta.glob<() => { data: OIData; truth: Source }>('./examples/*.ts', {
  eager: true,
  import: 'example',
});
const SOURCES = import.meta.glob<string>('./examples/*.ts', { eager: true, import: 'default', query: '?raw' });

interface Input {
  source: { files: File[] } | { example: string };
  selection: Selection;
  options: Pick<
    ImageOptions,
    'npix' | 'pixelScale' | 'star' | 'method' | 'sigma' | 'length' | 'chains' | 'nSamples' | 'nWarmup' | 'seed'
  >;
}

export interface Outcome {
  mean: Float64Array;
  sd: Float64Array;
  draws: Float64Array[];
  npix: number;
  pixelScale: number;
  chi2Red: number;
  sigma: number;
  length: number;
  starFraction: number;
  warnings: Warning[];
  /** Only NUTS has chains to judge. */
  chains?: { draws: number; nDivergent: number };
}

interface Events {
  choices(targets: string[], instruments: string[]): void;
  loaded(loaded: Loaded, beam: Beam): void;
  /** The picture so far, and for a simulation the truth on the same pixels. */
  picture(picture: Pixels, truth: Pixels | undefined): void;
  outcome(outcome: Outcome, truth: Pixels | undefined): void;
}

const STAGES = { start: 'Choosing a start', fit: 'Sharpening the image', sample: 'Drawing images' };

function repeat(observed: Observed<Source>, { options }: Input): string {
  const imports = {
    'cobnut/interferometry': [...observed.imports.interferometry, 'fitImage', 'writeFITSImage'],
    'node:fs': observed.imports.fs,
  };
  return script(
    'image.mjs',
    imports,
    `${observed.code}

const result = await fitImage(data, ${literal(options)});
console.log(\`Reduced chi-squared \${result.chi2Red.toFixed(2)}\`);
writeFileSync('image.fits', writeFITSImage(result, ${literal({ object: observed.loaded.target })}));`,
  );
}

export async function image(input: Input, page: Page<Events>): Promise<void> {
  page.report('Reading the data');
  const source = 'files' in input.source ? input.source.files : exampleNamed(input.source.example, MAKERS, SOURCES);
  const observed = await observe(source, input.selection, page.choices);
  const begin = beginning(page, () => page.loaded(observed.loaded, beam(observed.data)));
  let truthField = 0;
  /** Nothing if it has been sent for this field already. */
  const truthOn = ({ npix, pixelScale }: Omit<Pixels, 'values'>, always = false): Pixels | undefined => {
    if (!observed.truth || (truthField === npix * pixelScale && !always)) return undefined;
    truthField = npix * pixelScale;
    return { npix, pixelScale, values: render(observed.truth, { npix, fov: truthField }) };
  };
  const showPicture = throttled((picture: Pixels) => page.picture(picture, truthOn(picture)), 100);
  const report = throttled(page.report, 50);
  const result = await fitImage(observed.data, {
    ...input.options,
    onProgress({ stage, fraction, image: values, npix, pixelScale }) {
      begin();
      report(STAGES[stage], fraction);
      if (values && npix && pixelScale) showPicture({ values, npix, pixelScale });
    },
  });
  begin();
  const { mean, sd, draws, npix, pixelScale, chi2Red, sigma, length, starFraction, warnings, run } = result;
  const chains = 'trace' in run ? { draws: run.chains * run.nSamples, nDivergent: run.nDivergent } : undefined;
  page.outcome(
    { mean, sd, draws, npix, pixelScale, chi2Red, sigma, length, starFraction, warnings, chains },
    truthOn(result, true),
  );
  page.offer('Image (FITS)', 'image.fits', new Uint8Array(writeFITSImage(result, { object: observed.loaded.target })));
  page.offer('Script', 'image.mjs', new Blob([repeat(observed, input)]));
  page.report('Writing the draws', 1);
  // The latents would double the file, and say nothing that the pixels do not.
  const kept = Object.entries('trace' in run ? run.trace : run.samples).filter(([name]) => !name.endsWith('.latent'));
  if (kept.length > 0) offerDraws(page, { ...run, trace: Object.fromEntries(kept) }, 'image.csv');
}
