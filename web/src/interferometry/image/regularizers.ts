// Penalties on an image's unit-sum brightness b. Each is a term of the log prior, for every algorithm.
import { isArray, type Numbers } from '../../core/arrays.js';
import { listed, refuse } from '../../core/errors.js';
import { isRecord, listOf, nonNegative, positive, rule, text } from '../../core/options.js';
import type { Model } from '../../model/model.js';
import { Binder, Parametric } from '../parameters.js';
import { pixelsRule } from './pixels.js';

interface Aimed {
  /** The image's name in its system, such as 'env'. By default, every image with free pixels. */
  path?: string;
}

export abstract class Regularizer<Parameters extends object = object> extends Parametric<Parameters & Aimed> {}

/** weight × Σ b ln(b / prior). The prior is flat on the support by default. */
export class MaxEntropy extends Regularizer<{ weight: number; prior?: Numbers }> {
  constructor(parameters: MaxEntropy['parameters']) {
    super('MaxEntropy', parameters, { weight: nonNegative }, { prior: pixelsRule, path: text });
  }
}

/** Total variation, weight × Σ √(|∇b|² + (epsilon / pixels)²), which keeps edges. `epsilon` is 0.01 by default. */
export class TV extends Regularizer<{ weight: number; epsilon?: number }> {
  constructor(parameters: TV['parameters']) {
    super('TV', parameters, { weight: nonNegative }, { epsilon: positive, path: text });
  }
}

/** Total squared variation, weight × Σ |∇b|². */
export class TSV extends Regularizer<{ weight: number }> {
  constructor(parameters: TSV['parameters']) {
    super('TSV', parameters, { weight: nonNegative }, { path: text });
  }
}

/** Holds the centre of light within `sigma` mas of the origin, since closure phases leave it free. */
export class Centroid extends Regularizer<{ sigma: number }> {
  constructor(parameters: Centroid['parameters']) {
    super('Centroid', parameters, { sigma: positive }, { path: text });
  }
}

export const regularizersRule = listOf(
  rule('a regularizer, such as new TSV({ weight })', (value) => value instanceof Regularizer),
);

/** The images with free pixels in described sources. `freeAt` is what their sites' names start with. */
function freeImages(described: unknown): { freeAt: string }[] {
  if (Array.isArray(described)) return described.flatMap(freeImages);
  if (isArray(described) || !isRecord(described)) return [];
  return typeof described.freeAt === 'string'
    ? [described as { freeAt: string }]
    : freeImages(Object.values(described));
}

/** @internal Records each free image's brightness, and adds the regularizers that are aimed at it. */
export function addImages(model: Model, sources: object[], regularizers: readonly Regularizer[], prefix: string): void {
  const images = freeImages(sources);
  const pathOf = ({ freeAt }: { freeAt: string }) => freeAt.slice(prefix.length, -1);
  const paths = images.map(pathOf);
  for (const { type, parameters } of regularizers) {
    if (images.length === 0) refuse(`sceneModel: ${type} needs a PixelImage whose logBrightness is free`);
    if (parameters.path !== undefined && !paths.includes(parameters.path)) {
      const known = listed(paths.map((path) => `'${path}'`));
      refuse(`sceneModel: ${type} is for the image '${parameters.path}', but the free images are ${known}`);
    }
  }
  for (const source of images) {
    const own = regularizers.filter(({ parameters }) => (parameters.path ?? pathOf(source)) === pathOf(source));
    model.add({
      kind: 'image',
      name: `${source.freeAt}brightness`,
      source,
      regularizers: own.map((each) => each.describe(new Binder('sceneModel'), '')),
    });
  }
}
