import {
  flatValues,
  mapValues,
  type Numbers,
  type Site,
  unpack,
  type Values,
  type ValuesInput,
} from '../core/arrays.js';
import { refuse } from '../core/errors.js';
import { anything, check, checked, flag, isRecord, positive, record, rule, text } from '../core/options.js';
import { callJob } from '../core/task.js';
import { type Compilable, core } from '../core/wasm.js';
import {
  type Argument,
  type Description,
  encodeArgument,
  encodeNumbers,
  encodeOptional,
  fromJSON,
  type ModelJSON,
  type Statement,
  toJSON,
} from './description.js';
import { type Distribution, distributionRule } from './distributions.js';

export interface ModelOptions {
  /** Numbers and arrays that formulas can name. */
  data?: Readonly<Record<string, Numbers>>;
  /** Whether a prior that is flat in some function of its variable is sampled and fitted in that function. */
  flatCoordinates?: boolean;
}

/** Bounds truncate a distribution, normaliser included. */
export interface Bounds {
  lower?: Argument;
  upper?: Argument;
}

export interface VariableOptions extends Bounds {
  /** By default the distribution's. */
  shape?: Argument;
  /** Whether entries ascend along the last axis. */
  ordered?: boolean;
}

export interface RecurrenceOptions {
  length: number | string;
  /** The first entries. */
  init?: readonly (number | string)[];
  /** Entry `t`, which may use `name[t - k]`. */
  step: string;
  record?: boolean;
}

/** @internal */
export interface Snapshot extends Compilable {
  description: Description;
}

const boundRules = { lower: anything, upper: anything };
// Sites become the keys of plain objects, where this one has a meaning of its own.
const nameRule = rule("a string other than '__proto__'", (name) => typeof name === 'string' && name !== '__proto__');

// Odd keys are left for the same models in single precision.
let lastKey = 0;
function nextKey(): number {
  lastKey += 2;
  return lastKey;
}

function encodeData(data: ModelOptions['data'] = {}): Description['data'] {
  check('the data', data, record);
  return mapValues(data, (array, name) => encodeNumbers(`data: ${name}`, array));
}

/** A probabilistic model. Each statement is checked as it is added, and one that is refused changes nothing. */
export class Model {
  #state: Snapshot;
  #sites: Site[] | undefined;

  constructor(options: ModelOptions = {}) {
    const { data, flatCoordinates = true } = checked('Model', options, { data: record, flatCoordinates: flag });
    this.#state = { key: nextKey(), description: { flatCoordinates, data: encodeData(data), statements: [] } };
  }

  /** Reads what `toJSON` returned, or its text. */
  static fromJSON(json: ModelJSON | string): Model {
    return Model.#of(fromJSON(typeof json === 'string' ? JSON.parse(json) : json));
  }

  static #of(description: Description): Model {
    for (const statement of description.statements) check('a name', isRecord(statement) && statement.name, nameRule);
    const model = new Model();
    model.#state = { key: nextKey(), description };
    core().model(model.#state);
    return model;
  }

  toJSON(): ModelJSON {
    return toJSON(this.#state.description);
  }

  /** The same model on other data. */
  withData(changes: Readonly<Record<string, Numbers>>): Model {
    const { description } = this.#state;
    const data = encodeData(changes);
    const unknown = Object.keys(data).find((name) => !Object.hasOwn(description.data, name));
    if (unknown !== undefined) {
      refuse(
        `withData: the model has no data named '${unknown}'; it has ${Object.keys(description.data).join(', ') || 'none'}`,
      );
    }
    return Model.#of({ ...description, data: { ...description.data, ...data } });
  }

  /** A free parameter with its prior. */
  addVariable(name: string, distribution: Distribution, options: VariableOptions = {}): this {
    const owner = `variable '${String(name)}'`;
    check(`${owner}: the prior`, distribution, distributionRule);
    const { ordered, ...sizes } = checked(owner, options, { shape: anything, ...boundRules, ordered: flag });
    const encoded = mapValues(sizes, (given, option) => encodeArgument(`${owner}: ${option}`, given));
    return this.add({ kind: 'variable', name, distribution: distribution.description, ordered, ...encoded });
  }

  /** A likelihood. `values` is an array or a formula of data, and by default the data of the same name. */
  observe(name: string, distribution: Distribution, values?: Argument, bounds: Bounds = {}): this {
    const owner = `observation '${String(name)}'`;
    check(`${owner}: the likelihood`, distribution, distributionRule);
    const { lower, upper } = checked(owner, bounds, boundRules);
    const encoded = mapValues({ values, lower, upper }, (given, option) =>
      encodeOptional(`${owner}: ${option}`, given),
    );
    return this.add({ kind: 'observation', name, distribution: distribution.description, ...encoded });
  }

  /** A named quantity, kept in the trace unless `record` is false. With a `period` it is summarised as an angle. */
  deterministic(name: string, formula: Argument, options: { record?: boolean; period?: number } = {}): this {
    const settings = checked(`deterministic '${String(name)}'`, options, { record: flag, period: positive });
    return this.#define('deterministic', name, formula, { record: true, ...settings });
  }

  /** A vector whose entries depend on earlier ones. */
  recurrence(name: string, options: RecurrenceOptions): this {
    const owner = `recurrence '${String(name)}'`;
    const rules = { length: anything, init: rule('a list', Array.isArray), step: text, record: flag };
    const { length, init = [], step, record } = checked(owner, options, rules);
    check(`${owner}: step`, step, text);
    return this.add({
      kind: 'recurrence',
      name,
      length: encodeArgument(`${owner}: length`, length),
      init: init.map(String),
      step,
      record,
    });
  }

  /** Adds the sum of a formula to the log density. */
  potential(name: string, formula: Argument): this {
    return this.#define('potential', name, formula);
  }

  /** Adds −½ Σ r² to the log density, with the residuals r as curvature rows. */
  residuals(name: string, formula: Argument): this {
    return this.#define('residuals', name, formula);
  }

  getFreeVariableNames(): string[] {
    return this.#freeSites().map((site) => site.name);
  }

  /** The normalised log joint density, in the model's own parameters. */
  logProb(values: ValuesInput): number {
    return this.#evaluate(values).logProb;
  }

  logProbAndGradient(values: ValuesInput): { logProb: number; gradients: Values } {
    const { logProb, gradient } = this.#evaluate(values);
    return { logProb, gradients: unpack(this.#freeSites(), gradient) };
  }

  /** @internal The model as it is now; later statements do not change it. */
  get snapshot(): Snapshot {
    return this.#state;
  }

  /** @internal */
  get sites(): readonly Site[] {
    this.#sites ??= callJob<Site[]>({ command: 'sites', model: this.#state, args: {} });
    return this.#sites;
  }

  /** @internal */
  add(statement: Statement): this {
    check('a name', statement.name, nameRule);
    const { description } = this.#state;
    const key = nextKey();
    core().extend(this.#state, statement, key);
    this.#state = { key, description: { ...description, statements: [...description.statements, statement] } };
    this.#sites = undefined;
    return this;
  }

  /** @internal Keeps all the statements that `build` adds, or none of them if it throws. */
  atomically(build: () => void): this {
    const before = this.#state;
    try {
      build();
      return this;
    } catch (error) {
      this.#state = before;
      this.#sites = undefined;
      throw error;
    }
  }

  #define(kind: string, name: string, formula: Argument, settings: object = {}): this {
    return this.add({
      kind,
      name,
      formula: encodeArgument(`${kind} '${String(name)}': the formula`, formula),
      ...settings,
    });
  }

  #freeSites(): Site[] {
    return this.sites.filter((site) => site.free);
  }

  #evaluate(values: ValuesInput): { logProb: number; gradient: Float64Array } {
    return callJob({ command: 'logProb', model: this.#state, args: { values: flatValues('the point', values) } });
  }
}
