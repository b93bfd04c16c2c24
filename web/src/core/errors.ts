/** A fault in what the caller supplied. The message gives the name, the value and the rule. */
export class InputError extends Error {
  override name = 'InputError';
}

export function refuse(message: string): never {
  throw new InputError(message);
}

/** A short form of any value, for a message. */
export function show(value: unknown): string {
  if (typeof value === 'string') return `'${value.length > 40 ? `${value.slice(0, 40)}…` : value}'`;
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value !== 'object' || value === null) return String(value);
  if (value instanceof Promise) return 'a promise';
  return 'length' in value ? `an array of length ${value.length}` : 'an object';
}

/** "a, b, c and 4 more". */
export function listed(names: readonly string[], most = 6): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
}

/** Advice that travels with a result. */
export interface Warning {
  code: string;
  message: string;
}
