import { mapValues, type Values } from '../../core/arrays.js';
import { refuse, type Warning } from '../../core/errors.js';
import { checked, either, finite, flag, oneOf, positive, randomSeed, record, whole } from '../../core/options.js';
import { ownTurn } from '../../core/task.js';
import type { ModelJSON } from '../../model/description.js';
import { distributionRule } from '../../model/distributions.js';
import { type Precision, precisionRule } from '../../model/target.js';
import { tuningRules } from '../../sampling/settings.js';
import { type AsyncOptions, asyncRules } from '../../workers/jobs.js';
import type { OIArrays } from '../data.js';
import type { Beam } from './beam.js';
import { climb, climbJob, type Resources } from './climb.js';
import { type Drawing, drawImages, type Maps, METHODS } from './draws.js';
import { BRIGHTNESS, EXTRAS, fluxSite, modelOf, noiseFloor, type Plan, type Priors, STAR_SITES } from './plan.js';
import { type Candidate, Search } from './search.js';
import { type Survey, surveyOf } from './survey.js';
import type { Choices } from './templates.js';

export interface ImageProgress {
  stage: 'start' | 'fit' | 'sample';
  /** After the start: the best fit so far, or the latest draw. Its grid changes while the field is chosen. */
  image?: Float64Array;
  npix?: number;
  pixelScale?: number;
  /** During the fit it is measured against errors that start wide and then narrow. */
  chi2Red?: number;
}

export interface ImageOptions extends Choices, Drawing, AsyncOptions<ImageProgress> {
  /** A distribution, or a number to fix it, by site name. */
  priors?: Priors;
  smearing?: boolean;
  dtype?: Precision;
}

/** Pictures are row by row, with row 0 North and column 0 East. They sum to 1, and leave out any central star. */
export interface ImageFit extends Maps {
  /** The best fit, its sites, and its χ² with the quoted errors over the number of independent data. */
  best: Float64Array;
  values: Values;
  chi2Red: number;
  npix: number;
  /** In mas, as is `length`. */
  pixelScale: number;
  sigma: number;
  length: number;
  beam: Beam;
  /** The central star's share of the light in the middle of the band; 0 if there is none. */
  starFraction: number;
  model: ModelJSON;
  seed: number;
  warnings: Warning[];
}

const rules = {
  npix: whole(8, 512),
  pixelScale: positive,
  star: flag,
  sigma: positive,
  length: positive,
  method: oneOf(...METHODS),
  chains: whole(1, 64),
  nWarmup: whole(0, 1e6),
  nSamples: whole(2, 1e7),
  maxTreeDepth: tuningRules.maxTreeDepth,
  targetAcceptance: tuningRules.targetAcceptance,
  priors: record,
  smearing: flag,
  dtype: precisionRule,
  ...asyncRules,
};
const priorRules = Object.fromEntries(['env.flux', ...EXTRAS].map((name) => [name, either(finite, distributionRule)]));
const SEARCH_SHARE = 0.3;

/** χ² over the number of data at each of some points, with the errors as they were quoted. */
async function quotedChi2(survey: Survey, plan: Plan, priors: Priors, points: Values[], resources: Resources) {
  await ownTurn();
  const model = modelOf(
    survey,
    { ...plan, floor: 0, extras: plan.extras.filter((name) => !name.startsWith('noise.')) },
    priors,
  );
  const jobs = points.map((values) => climbJob(model, values, { maxSteps: 0, tolerance: 1 }));
  return (await climb(jobs, resources)).map(({ chi2Red }) => chi2Red);
}

function fitWarnings(survey: Survey, { plan, values }: Candidate, chi2Red: number, mean: Float64Array) {
  const warnings: Warning[] = [];
  const { beam, nyquist } = survey;
  const { npix, pixelScale, field } = plan;
  const scales = plan.extras.filter((name) => name.startsWith('noise.') && values[name] !== undefined);
  const factors = Object.fromEntries(scales.map((name) => [name.slice('noise.'.length), values[name]]));
  const widening = Object.entries({ ...noiseFloor(survey, plan.floor), ...factors });
  if (widening.length > 0 && chi2Red > 1.2) {
    const terms = widening.map(([name, value]) => `${name} = ${(value as number).toPrecision(3)}`).join(' and ');
    const message = `No image meets the quoted errors (χ²/N is ${chi2Red.toPrecision(3)}), so they were widened, with ${terms}. The errors may be too small; or the source may vary with wavelength or time, reach beyond the field, or be too sharp for a smooth image.`;
    warnings.push({ code: 'poor-fit', message });
  }
  const isEdge = (index: number) => index < npix / 16 || index >= npix - npix / 16;
  const atEdge = mean.reduce((sum, b, i) => (isEdge(i % npix) || isEdge(Math.floor(i / npix)) ? sum + b : sum), 0);
  if (atEdge > 0.15) {
    const message = `${Math.round(100 * atEdge)}% of the image's light is at the edge of its ${field.toPrecision(3)} mas field. It is resolved out, or lies further away; try a larger npix × pixelScale.`;
    warnings.push({ code: 'field-edge', message });
  }
  if (pixelScale > nyquist) {
    const message = `Pixels of ${pixelScale.toPrecision(3)} mas are too coarse for the longest baselines, which need ${nyquist.toPrecision(3)} mas or less.`;
    warnings.push({ code: 'coarse-pixels', message });
  }
  if (beam.major > field) {
    const message = `The baselines lie nearly on one line, so the data do not constrain the image along position angle ${beam.pa.toFixed(0)}°.`;
    warnings.push({ code: 'collinear', message });
  }
  return warnings;
}

/** An image with error bars. Its field, pixels, start and prior are chosen from the data, unless they are given. */
export async function fitImage(data: OIArrays | readonly OIArrays[], options: ImageOptions = {}): Promise<ImageFit> {
  const settings = checked('fitImage', options, rules);
  const { npix, pixelScale, star, sigma, length, priors: given = {}, smearing, ...rest } = settings;
  const { seed = randomSeed(), onProgress, signal, workers, dtype, ...drawing } = rest;
  const priors = checked<Record<string, unknown>>('fitImage: priors', given, priorRules) as Priors;
  const starSite = STAR_SITES.find((name) => name in priors);
  if (starSite && star === false) refuse(`fitImage: there is a prior for ${starSite}, but star is false`);
  const isExact = (drawing.method ?? 'nuts') === 'nuts';
  const unused = Object.keys(drawing).find((name) => name !== 'method' && name !== 'nSamples');
  if (!isExact && unused) refuse(`fitImage: ${unused} is for method 'nuts', but the method is '${drawing.method}'`);
  signal?.throwIfAborted();

  const survey = surveyOf(data, smearing);
  const resources = { signal, workers, dtype };
  const show = (stage: 'fit' | 'sample', fraction: number, plan: Plan, image: unknown, chi2Red: number) =>
    onProgress?.({ stage, fraction, image: Float64Array.from(image as number[]), ...gridOf(plan), chi2Red });
  onProgress?.({ stage: 'start', fraction: 0 });
  const choices = { npix, pixelScale, star: starSite ? true : star, sigma, length };
  const best = await new Search(survey, choices, priors, resources, ({ plan, values }, chi2Red, fraction) =>
    show('fit', SEARCH_SHARE * fraction, plan, values[BRIGHTNESS], chi2Red),
  ).run();
  const { plan, values } = best;
  const [chi2Red] = await quotedChi2(survey, plan, priors, [values], resources);

  await ownTurn();
  const model = modelOf(survey, plan, priors);
  const maps = await drawImages(model, best, { ...drawing, ...resources }, seed, (fraction, image) =>
    show('sample', SEARCH_SHARE + (1 - SEARCH_SHARE) * fraction, plan, image ?? values[BRIGHTNESS], chi2Red),
  );
  const warnings = [...survey.warnings, ...fitWarnings(survey, best, chi2Red, maps.mean)];
  warnings.push(...maps.run.warnings.filter(({ code }) => warnings.every((other) => other.code !== code)));
  if ('samples' in maps.run) {
    const [drawn] = await quotedChi2(
      survey,
      plan,
      priors,
      [mapValues(maps.run.samples, ([first]) => first)],
      resources,
    );
    const message = `A draw from the approximation has χ²/N = ${drawn.toPrecision(3)}, against ${chi2Red.toPrecision(3)} at the best fit, so its maps are blurred and too uncertain. Use method 'nuts'.`;
    if (!(drawn < 2 * Math.max(chi2Red, 1))) warnings.push({ code: 'poor-approximation', message });
  }
  const flux = (values[fluxSite(plan)] ?? priors['env.flux']) as number;
  return {
    ...maps,
    best: Float64Array.from(values[BRIGHTNESS] as number[]),
    values,
    chi2Red,
    ...gridOf(plan),
    sigma: plan.sigma,
    length: plan.length,
    beam: survey.beam,
    starFraction: plan.star ? 1 / (1 + flux) : 0,
    model: model.toJSON(),
    seed,
    warnings,
  };
}

const gridOf = ({ npix, pixelScale }: Plan) => ({ npix, pixelScale });
