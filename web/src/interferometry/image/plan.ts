// One way to model some data as an image: its grid, its prior and its errors.
import type { Values } from '../../core/arrays.js';
import { refuse } from '../../core/errors.js';
import { call } from '../../core/wasm.js';
import { type Distribution, LogUniform, Normal, Uniform } from '../../model/distributions.js';
import { Model } from '../../model/model.js';
import type { Noise } from '../errors.js';
import type { Parameter } from '../parameters.js';
import { modelWith } from '../scene.js';
import { PointSource, PowerLaw, Resolved, type Source, System, UniformDisk } from '../sources.js';
import { GaussianField, PixelImage } from './pixels.js';
import { Centroid } from './regularizers.js';
import { render } from './render.js';
import type { Survey } from './survey.js';

export const LATENT = 'env.logBrightness.latent';
export const BRIGHTNESS = 'env.brightness';
/** The sites that are added only if the data call for them. */
export const EXTRAS = ['noise.vis_scale', 'noise.phi_scale', 'star.diam', 'env.flux.index', 'vis_norm'] as const;
export type Extra = (typeof EXTRAS)[number];
export const STAR_SITES = ['env.flux', 'env.flux.index', 'star.diam'] as const;
export type Priors = Partial<Record<Extra | 'env.flux', number | Distribution>>;

/** Without a star, chains mix only if the centre of light is held to this many pixels. */
export const CENTROID_PIXELS = 0.1;

export interface Plan {
  npix: number;
  pixelScale: number;
  /** Their product, and whether that is more than the template needs. */
  field: number;
  isWide: boolean;
  /** The grid across the same field once the search is over. */
  final: { npix: number; pixelScale: number };
  template: Source;
  star: boolean;
  sigma: number;
  length: number;
  /** Errors are widened by this share of the signal, which smooths away false minima. */
  floor: number;
  extras: readonly Extra[];
}

export interface Start {
  plan: Plan;
  values: Values;
}

export const fluxPrior = (): Distribution => new LogUniform(1e-5, 1e3);
export const scalePrior = (): Distribution => new LogUniform(1, 1e4);

export function noiseFloor({ hasModes, signal }: Survey, floor: number): Noise {
  return hasModes || floor === 0 ? {} : { vis_error: 0.1 * floor * signal.vis, phi_error: floor * signal.phi };
}

export function modelOf(survey: Survey, plan: Plan, priors: Priors): Model {
  const { npix, pixelScale, star, sigma, length } = plan;
  const template = render(plan.template, { npix, fov: npix * pixelScale });
  const extra = (name: Extra, prior: Distribution) =>
    plan.extras.includes(name) ? (priors[name] ?? prior) : undefined;
  const logBrightness = new GaussianField({ sigma, length, mean: template });
  const parts: Record<string, Source> = {};
  const flux = star ? (priors['env.flux'] ?? fluxPrior()) : 1;
  let total = '1';
  if (star) {
    // Light within half a beam of the star cannot be told from the star's own.
    const hole = survey.beam.minor / 2;
    if (hole > 0.4 * plan.field)
      refuse(`fitImage: a field of ${plan.field} mas lies within the beam of the star; use more or larger pixels`);
    const centre = (npix - 1) / 2;
    const distance = (i: number) => pixelScale * Math.hypot((i % npix) - centre, Math.floor(i / npix) - centre);
    const support = template.map((_, i) => Number(distance(i) >= hole));
    const diam = extra('star.diam', new Uniform(0, 4 * hole));
    const index = extra('env.flux.index', new Normal(0, 4));
    const spectrum = index === undefined ? flux : new PowerLaw({ ratio: flux, index, wavel0: survey.wavelength });
    parts.star = diam === undefined ? new PointSource() : new UniformDisk({ diam });
    parts.env = new PixelImage({ npix, pixelScale, logBrightness, support, flux: spectrum });
    total = typeof flux === 'object' ? `1 + \`${fluxSite(plan)}\`` : `1 + ${flux}`;
  } else {
    parts.env = new PixelImage({ npix, pixelScale, logBrightness });
  }
  const norm = extra('vis_norm', new LogUniform(0.6, 1.6));
  const model = withNorm(norm);
  // Resolved light scales every V² alike; a negative amount raises them.
  if (norm !== undefined) parts.resolved = new Resolved({ flux: `(${total}) * (1 / sqrt(vis_norm) - 1)` });
  const scales = {
    vis_scale: extra('noise.vis_scale', scalePrior()),
    phi_scale: extra('noise.phi_scale', scalePrior()),
  };
  return modelWith(plan.floor > 0 ? 'draft' : 'scene', new System(parts), survey.data, {
    model,
    noise: { ...noiseFloor(survey, plan.floor), ...scales },
    smearing: plan.floor >= 0.1 ? false : survey.smearing,
    regularizers: star ? [] : [new Centroid({ sigma: CENTROID_PIXELS * pixelScale })],
  });
}

function withNorm(norm: Parameter | undefined): Model | undefined {
  if (norm === undefined) return undefined;
  const model = new Model();
  return typeof norm === 'object' ? model.addVariable('vis_norm', norm) : model.deterministic('vis_norm', norm);
}

/** The site of the image's flux over the star's. */
export const fluxSite = ({ extras }: Plan): string =>
  extras.includes('env.flux.index') ? 'env.flux.ratio' : 'env.flux';

/** Values that give the same sky under another plan on the same field. */
export function carried(values: Values, from: Plan, to: Plan): Values {
  const field = ({ npix, pixelScale, sigma, length }: Plan) => ({ npix, pixelScale, sigma, length });
  const args = { from: field(from), to: field(to), latent: Float64Array.from(values[LATENT] as number[]) };
  return {
    ...values,
    [fluxSite(to)]: values[fluxSite(from)],
    [LATENT]: Array.from(call<Float64Array>('carryLatent', args)),
  };
}
