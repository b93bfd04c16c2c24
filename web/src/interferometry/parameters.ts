// Objects whose parameters become a model's sites: sources, spectra, fields and orbits.
import { isArray, mapValues } from '../core/arrays.js';
import { refuse } from '../core/errors.js';
import { checked, type Rule, type Rules, rule } from '../core/options.js';
import { encodeNumbers } from '../model/description.js';
import { Distribution } from '../model/distributions.js';
import type { Model, VariableOptions } from '../model/model.js';

/** A number, a prior, or a formula of sites by their full names. A prior becomes a site named by its path. */
export type Parameter = number | string | Distribution;

export const parameter = rule(
  'a finite number, a distribution or a formula',
  (value) => Number.isFinite(value) || typeof value === 'string' || value instanceof Distribution,
);

/** @internal Turns parameters into what the core reads, adding their sites to a model. Without one, they must be numbers. */
export class Binder {
  constructor(
    readonly owner: string,
    readonly model?: Model,
    /** The arrays that the parameters are to be fitted to, where that is known. */
    readonly datasets: readonly Record<string, Float64Array>[] = [],
  ) {}

  /** `path` is the site's name if `given` is a prior. */
  bind(path: string, given: unknown, options?: VariableOptions): unknown {
    if (given instanceof Parametric) return given.describe(this, `${path}.`);
    if (given instanceof Distribution) {
      const model =
        this.model ??
        refuse(`${this.owner} needs fixed numbers, but ${path} is a distribution; use sceneModel to fit it`);
      model.addVariable(path, given, options);
      return `\`${path}\``;
    }
    if (Array.isArray(given) && given.some((entry) => entry instanceof Distribution || typeof entry === 'string')) {
      return given.map((entry, i) => this.bind(`${path}[${i}]`, entry));
    }
    return isArray(given) ? encodeNumbers(path, given) : given;
  }

  /** Binds each member of an object. `prefix` ends with its dot. */
  bindAll(prefix: string, members: object): Record<string, unknown> {
    return mapValues(members as Record<string, unknown>, (given, name) => this.bind(prefix + name, given));
  }
}

export abstract class Parametric<Parameters extends object = object> {
  readonly type: string;
  readonly parameters: Readonly<Parameters>;

  protected constructor(
    type: string,
    given: Parameters,
    required: Partial<Rules<Parameters>>,
    optional: Record<string, Rule> = {},
  ) {
    const rules = { ...required, ...optional } as Rules<Parameters>;
    const parameters = checked(type, given, rules) as Record<string, unknown>;
    const missing = Object.keys(required).filter((name) => !(name in parameters));
    if (missing.length > 0) refuse(`${type} needs ${missing.join(' and ')}`);
    this.type = type;
    // In the rules' order, so that the order of a model's coordinates does not depend on how it was written.
    const names = Object.keys(rules).filter((name) => name in parameters);
    this.parameters = Object.fromEntries(names.map((name) => [name, copied(parameters[name])])) as Parameters;
  }

  /** @internal */
  describe(binder: Binder, prefix: string): object {
    return { type: this.type, ...binder.bindAll(prefix, this.parameters) };
  }
}

function copied(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copied);
  return isArray(value) ? (value as Float64Array).slice() : value;
}
