// Simple shapes fitted to the amplitudes. Each gives a field of view and a template for the image to start from.

import type { Values } from '../../core/arrays.js';
import { portable } from '../../core/numbers.js';
import { ownTurn } from '../../core/task.js';
import { LogUniform } from '../../model/distributions.js';
import type { Parameter } from '../parameters.js';
import { sceneModel } from '../scene.js';
import { EllipticalGaussian, PointSource, type Source, System, UniformDisk } from '../sources.js';
import { climb, climbJob, type Resources } from './climb.js';
import { fluxPrior, LATENT, noiseFloor, type Plan, type Start, scalePrior } from './plan.js';
import type { Survey } from './survey.js';

/** What is chosen from the data, unless the user fixes it. */
export interface Choices {
  /** The pixels along each side, and their size in mas. */
  npix?: number;
  pixelScale?: number;
  /** Whether there is a star at the centre, apart from the image. */
  star?: boolean;
  /** The field's standard deviation in log brightness, and its correlation length in mas. */
  sigma?: number;
  length?: number;
}

interface Shape {
  star: boolean;
  /** The site of its size, and the field that it needs in units of that size. */
  site: string;
  field: number;
  source(size: Parameter, flux?: Parameter): Source;
}

const gaussian = (fwhm: Parameter, flux?: Parameter) => new EllipticalGaussian({ fwhm, flux });
const SHAPES: Shape[] = [
  { star: false, site: 'env.fwhm', field: 4, source: gaussian },
  { star: false, site: 'env.diam', field: 2, source: (diam) => new UniformDisk({ diam }) },
  { star: true, site: 'env.fwhm', field: 3.5, source: gaussian },
];
const STARTING_SIZES = 10;

/**
 * The grid for a field of about this width. The search runs on the coarsest pixels that hold all the data's detail.
 * The final ones are a third of Nyquist's, unless there would be more than 64 across.
 */
function gridFor(wanted: number, { nyquist }: Survey, { npix, pixelScale }: Choices) {
  const count = (field: number, pixel: number) => 8 * Math.ceil(field / pixel / 8 - 1e-9);
  const coarsest = nyquist / 1.25;
  const automatic = pixelScale
    ? Math.min(Math.max(16, count(wanted, pixelScale)), 256)
    : Math.min(Math.max(32, Math.min(count(wanted, nyquist / 3), 64), count(wanted, coarsest)), 128);
  const finalPixels = npix ?? automatic;
  const finalScale = pixelScale ?? Math.min(wanted / finalPixels, coarsest);
  const field = finalPixels * finalScale;
  const side = Math.min(finalPixels, Math.max(24, count(field, coarsest)));
  return { field, npix: side, pixelScale: field / side, final: { npix: finalPixels, pixelScale: finalScale } };
}

async function fitShape(shape: Shape, survey: Survey, resources: Resources): Promise<Values> {
  // Modes hold ln|V|, which a wide shape without a star would send to −∞.
  const [low, high] = [survey.nyquist / 2, survey.hasModes && !shape.star ? 4 * survey.nyquist : 2 * survey.widest];
  const env = shape.source(new LogUniform(low, high), shape.star ? fluxPrior() : 1);
  await ownTurn();
  const model = sceneModel(new System(shape.star ? { star: new PointSource(), env } : { env }), survey.amplitudes, {
    noise: { ...noiseFloor(survey, 0.3), vis_scale: scalePrior() },
    smearing: false,
  });
  const jobs = Array.from({ length: STARTING_SIZES }, (_, i) => {
    const size = portable(low * (high / low) ** ((i + 0.5) / STARTING_SIZES));
    return climbJob(model, { [shape.site]: size, 'env.flux': 0.3 }, { maxSteps: 50, tolerance: 0.01 });
  });
  const fits = await climb(jobs, resources);
  return fits.reduce((best, fit) => (fit.logDensity > best.logDensity ? fit : best)).values;
}

/** Each shape on a field that holds it, and on one wide enough for what it may have missed, such as a companion. */
export async function startingPlans(survey: Survey, choices: Choices, resources: Resources): Promise<Start[]> {
  const beam = survey.beam.minor;
  // Modes lie on a lattice, whose field repeats; and they are measured beside a star.
  const widest = survey.hasModes ? survey.widest : 2 * survey.widest;
  const wantsStar = choices.star ?? (survey.hasModes || undefined);
  const starts: Start[] = [];
  for (const shape of SHAPES.filter(({ star }) => star === (wantsStar ?? star))) {
    const values = await fitShape(shape, survey, resources);
    const size = values[shape.site] as number;
    const flux = values['env.flux'];
    const tight = gridFor(Math.max(Math.min(shape.field * size, widest), 6 * beam), survey, choices);
    const wide = gridFor(Math.min(Math.max(widest, 24 * beam), 50 * survey.nyquist), survey, choices);
    for (const grid of wide.field > 1.5 * tight.field ? [tight, wide] : [tight]) {
      const plan: Plan = {
        ...grid,
        isWide: grid === wide,
        template: shape.source(size),
        star: shape.star,
        sigma: choices.sigma ?? 2,
        length: choices.length ?? 2 * beam,
        floor: 0,
        extras: [],
      };
      // A symmetric start is a saddle if there are no phases, and has nulls if there are.
      const latent = Array.from({ length: grid.npix ** 2 }, (_, i) => portable(0.3 * Math.sin(i * i)));
      starts.push({ plan, values: { 'env.flux': flux, 'env.flux.ratio': flux, [LATENT]: latent } });
    }
  }
  return starts;
}
