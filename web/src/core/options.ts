// Options are checked where they are given, against a table of rules.
import { refuse, show } from './errors.js';

export interface Rule {
  /** Completes "… must be". */
  expected: string;
  holds(value: unknown): boolean;
}

export type Rules<Options> = Record<keyof Options, Rule>;

export const rule = (expected: string, holds: Rule['holds']): Rule => ({ expected, holds });

export const number = (expected: string, holds: (value: number) => boolean): Rule =>
  rule(expected, (value) => typeof value === 'number' && Number.isFinite(value) && holds(value));

export const whole = (low: number, high = 1e9): Rule =>
  number(`a whole number from ${low} to ${high}`, (x) => Number.isInteger(x) && x >= low && x <= high);

export const oneOf = (...choices: unknown[]): Rule =>
  rule(`one of ${choices.map(show).join(', ')}`, (value) => choices.includes(value));

export const either = (...rules: Rule[]): Rule =>
  rule(rules.map((each) => each.expected).join(', or '), (value) => rules.some((each) => each.holds(value)));

export const listOf = (entry: Rule): Rule =>
  rule(`a list in which each entry is ${entry.expected}`, (value) => Array.isArray(value) && value.every(entry.holds));

export function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]';
}

/** For options that are checked where they are used. */
export const anything = rule('anything', () => true);
export const finite = number('a finite number', () => true);
export const positive = number('a positive number', (x) => x > 0);
export const nonNegative = number('0 or more', (x) => x >= 0);
export const fraction = number('a number between 0 and 1', (x) => x > 0 && x < 1);
export const flag = rule('true or false', (value) => typeof value === 'boolean');
export const text = rule('a string', (value) => typeof value === 'string');
export const callback = rule('a function', (value) => typeof value === 'function');
export const record = rule('an object', isRecord);
export const seedRule = whole(0, Number.MAX_SAFE_INTEGER);

export function check(name: string, value: unknown, { expected, holds }: Rule): void {
  if (!holds(value)) refuse(`${name} must be ${expected}, but is ${show(value)}`);
}

/** The options that are set. Any that is unknown or breaks its rule is refused. */
export function checked<Options extends object>(owner: string, options: Options, rules: Rules<Options>): Options {
  check(`${owner}: the options`, options, record);
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    if (!Object.hasOwn(rules, name)) {
      refuse(`${owner}: unknown option '${name}'; the options are ${Object.keys(rules).join(', ')}`);
    }
    check(`${owner}: ${name}`, value, rules[name as keyof Options]);
  }
  return Object.fromEntries(given) as Options;
}

export const randomSeed = (): number => Math.floor(Math.random() * 2 ** 32);
