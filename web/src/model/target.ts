// Every kind of model that users pass, as the one thing that jobs take.
import { flatten, isArray, pack, type Site, unpack, type Values, type ValuesInput } from '../core/arrays.js';
import { refuse, show } from '../core/errors.js';
import { check, isRecord, oneOf, record } from '../core/options.js';
import { callJob, type FunctionModel } from '../core/task.js';
import type { Compilable, Density } from '../core/wasm.js';
import { isModelJSON, type ModelJSON } from './description.js';
import { Model } from './model.js';

/** Any object with a log density. It is given fresh values on each call, which it may keep or change. */
export interface PlainModel {
  logProbAndGradient?(values: Values): { logProb: number; gradients: ValuesInput };
  /** Used with central differences, if there is no `logProbAndGradient`. */
  logProb?(values: Values): number;
  getFreeVariableNames?(): readonly string[];
  /** Adds derived quantities to a finished trace, or returns them. */
  computeDeterministics?(trace: Record<string, (number | number[])[]>): unknown;
}

export type AnyModel = Model | ModelJSON | PlainModel;
export type Precision = 'float64' | 'float32';
export const precisionRule = oneOf('float64', 'float32');

export interface Target {
  model: Compilable | FunctionModel;
  sites: readonly Site[];
  plain?: PlainModel;
}

export function asModel(owner: string, given: AnyModel): Model {
  if (given instanceof Model) return given;
  if (isModelJSON(given)) return Model.fromJSON(given);
  return refuse(`${owner} needs a Model or a model's description, but got ${show(given)}`);
}

function plainSites(model: PlainModel, values: ValuesInput): Site[] {
  check('the initial values', values, record);
  const names = model.getFreeVariableNames?.() ?? Object.keys(values);
  if (names.length === 0) {
    refuse("the model's variables are unknown: give initial values for them, or give it getFreeVariableNames()");
  }
  return Array.from(names, (name) => {
    const value = values[name] === undefined ? 0 : values[name];
    const { shape } = flatten(`the value of ${name}`, value);
    if (shape.length > 1) refuse(`'${name}' must be a number or a flat array in a plain model, but is a nested array`);
    return { name, shape, free: true };
  });
}

function plainDensity(model: PlainModel, sites: Site[]): Density {
  const numeric = (logProb: unknown, method: string): number =>
    typeof logProb === 'number'
      ? logProb
      : refuse(`the model's ${method} must give a number as its log density, but gave ${show(logProb)}`);
  return (memory, position, gradient) => {
    const values = unpack(sites, memory(), position);
    if (!model.logProbAndGradient) return numeric(model.logProb?.(values), 'logProb');
    const answer = model.logProbAndGradient(values);
    if (typeof answer?.logProb !== 'number') {
      refuse(
        `the model's logProbAndGradient must return { logProb, gradients } with a number as logProb, but returned ${show(answer)}`,
      );
    }
    // A point outside the support needs no gradient.
    if (gradient !== 0 && answer.logProb > -Infinity)
      pack("the model's gradient", sites, answer.gradients, memory(), gradient);
    return answer.logProb;
  };
}

/** `values` tell the names and sizes of a plain model's variables. */
export function targetOf(owner: string, given: AnyModel, values: ValuesInput = {}, dtype?: Precision): Target {
  if (given instanceof Model || isModelJSON(given)) {
    const { snapshot, sites } = asModel(owner, given);
    const single = { key: snapshot.key + 1, description: { ...snapshot.description, singlePrecision: true } };
    return { model: dtype === 'float32' ? single : snapshot, sites };
  }
  if (typeof (given?.logProbAndGradient ?? given?.logProb) !== 'function') {
    refuse(`${owner} needs a Model, or an object with logProbAndGradient or logProb, but got ${show(given)}`);
  }
  const sites = plainSites(given, values);
  return {
    model: { sites, density: plainDensity(given, sites), hasGradient: !!given.logProbAndGradient },
    sites,
    plain: given,
  };
}

/** Lets a plain model add its own quantities to a finished trace. */
export function addDerived({ plain }: Target, trace: Record<string, (number | number[])[]>): void {
  const derived = plain?.computeDeterministics?.(trace);
  if (isRecord(derived)) Object.assign(trace, derived);
}

function countEntries(value: unknown): number {
  if (ArrayBuffer.isView(value)) return value.byteLength / 8;
  const parts = isArray(value) ? Array.from(value) : isRecord(value) ? Object.values(value) : [];
  return parts.reduce((sum: number, part) => sum + countEntries(part), 1);
}

/** Roughly how long so many gradients take. A large model is not compiled here just to find out. */
export function milliseconds({ model, sites }: Target, gradients: number): number {
  const SAMPLER_NANOSECONDS = 150;
  if ('density' in model || countEntries(model.description) > 20_000) return Infinity;
  if (sites.some(({ shape }) => shape.some((extent) => extent > 1000))) return Infinity;
  return (gradients * (callJob<number>({ command: 'cost', model, args: {} }) + SAMPLER_NANOSECONDS)) / 1e6;
}
