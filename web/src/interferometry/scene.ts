import { refuse } from '../core/errors.js';
import { check, checked, either, flag, listOf, record, rule, text } from '../core/options.js';
import { isModelJSON, type ModelJSON } from '../model/description.js';
import { Model } from '../model/model.js';
import { asModel } from '../model/target.js';
import { arraysOf, type OIArrays } from './data.js';
import { bindErrors, bindSection, type ErrorModel, errorModelRules, type Noise } from './errors.js';
import { addImages, type Regularizer, regularizersRule } from './image/regularizers.js';
import { Binder } from './parameters.js';
import { type Source, sourceRule } from './sources.js';

export interface SceneOptions extends Omit<ErrorModel, 'noise'> {
  /** One for all datasets, with sites like `noise.vis_scale`, or one for each, with sites like `noise[1].phi_scale`. */
  noise?: Noise | readonly Noise[];
  /** Penalties on images with free pixels. */
  regularizers?: readonly Regularizer[];
  /** A model to add to, and what to put before the names of its new sites. */
  model?: Model | ModelJSON;
  prefix?: string;
  /** For a new model. */
  flatCoordinates?: boolean;
}

const rules = {
  ...errorModelRules,
  noise: either(record, listOf(record)),
  regularizers: regularizersRule,
  model: rule('a Model', (value) => value instanceof Model || isModelJSON(value)),
  prefix: text,
  flatCoordinates: flag,
};

/**
 * A model of one source in one or more datasets, or of a list of sources that pairs with the datasets, whose
 * sites are then named like `scene[1].dra`.
 */
export function sceneModel(
  source: Source | readonly Source[],
  data: OIArrays | readonly OIArrays[],
  options: SceneOptions = {},
): Model {
  return modelWith('scene', source, data, options);
}

/** @internal In a draft, closure phases have a smooth stand-in for their likelihood. */
export function modelWith(
  kind: 'scene' | 'draft',
  source: Source | readonly Source[],
  data: OIArrays | readonly OIArrays[],
  options: SceneOptions,
): Model {
  const {
    model: given,
    prefix = '',
    flatCoordinates,
    noise,
    regularizers = [],
    ...errors
  } = checked('sceneModel', options, rules);
  check('sceneModel: the source', source, either(sourceRule, listOf(sourceRule)));
  const datasets = [data].flat().map((each) => arraysOf('sceneModel', each));
  if (datasets.length === 0) refuse('sceneModel was given no data');
  for (const [name, list] of Object.entries({ sources: source, 'noise settings': noise })) {
    if (Array.isArray(list) && list.length !== datasets.length)
      refuse(`sceneModel has ${list.length} ${name} for ${datasets.length} datasets`);
  }
  if (given && flatCoordinates !== undefined)
    refuse('sceneModel: flatCoordinates belongs to the model that is being added to');
  const model = given ? asModel('sceneModel', given) : new Model({ flatCoordinates });
  const binder = new Binder('sceneModel', model, datasets);

  return model.atomically(() => {
    const sources = [source]
      .flat()
      .map((each, i) => each.describe(binder, Array.isArray(source) ? `${prefix}scene[${i}].` : prefix));
    addImages(model, sources, regularizers, prefix);
    const noises = [noise ?? {}]
      .flat()
      .map((each, i) => bindSection(binder, 'noise', `${prefix}noise${Array.isArray(noise) ? `[${i}]` : ''}`, each));
    const shared = bindErrors(binder, prefix, errors);
    datasets.forEach((arrays, i) => {
      const name = `${prefix}data${Array.isArray(data) ? `[${i}]` : ''}`;
      model.add({
        kind,
        name,
        ...shared,
        source: sources[i] ?? sources[0],
        noise: noises[i] ?? noises[0],
        data: arrays,
      });
    });
  });
}
