// What a prior's arguments show about where it lies, for jobs that choose searches and starting points.
import { portable } from '../core/numbers.js';
import { Distribution } from './distributions.js';

export const descriptionOf = (given: unknown): Distribution['description'] =>
  given instanceof Distribution ? given.description : {};

/** The edges of a prior that has two fixed ones. Any other is taken to have none. */
export function edgesOf(prior: unknown): [number, number] {
  const { low, high } = descriptionOf(prior);
  return typeof low === 'number' && typeof high === 'number' ? [low, high] : [-Infinity, Infinity];
}

/** Where nearly all of a prior lies. */
export function rangeOf(prior: unknown): [number, number] {
  const SIGMAS = 5;
  if (typeof prior === 'number') return [prior, prior];
  const { type, mu, sigma } = descriptionOf(prior);
  if (typeof mu !== 'number' || typeof sigma !== 'number') return edgesOf(prior);
  const ends: [number, number] = [mu - SIGMAS * sigma, mu + SIGMAS * sigma];
  return type === 'LogNormal' ? [portable(Math.exp(ends[0])), portable(Math.exp(ends[1]))] : ends;
}

/** NaN if the prior has no plain centre. */
export function centreOf(prior: unknown): number {
  const [low, high] = rangeOf(prior);
  return String(descriptionOf(prior).type).startsWith('Log') ? Math.sqrt(low * high) : (low + high) / 2;
}
