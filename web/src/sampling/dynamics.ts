// Points of phase space by site name, for the methods of `NUTS` that expose its parts.
import { flatten, pack, type Site, unpack, type Values, type ValuesInput, widthOf } from '../core/arrays.js';
import { check, record } from '../core/options.js';
import { callJob } from '../core/task.js';
import { call } from '../core/wasm.js';
import { type AnyModel, targetOf } from '../model/target.js';

export interface PhasePoint {
  position: Values;
  momentum: Values;
  grad: Values;
  logProb: number;
  energy: number;
}

/** Runs a command from a point. `read` turns each point in its result into values by name. */
export function fromPoint<Result>(
  command: string,
  model: AnyModel,
  [position, momentum, gradient]: [ValuesInput, ValuesInput, ValuesInput?],
  args: object,
): { result: Result; read(point: Float64Array): PhasePoint } {
  const target = targetOf('NUTS', model, position);
  const sites = target.sites.filter((site) => site.free);
  const point = {
    position: pack('the position', sites, position),
    momentum: pack('the momentum', sites, momentum),
    gradient: gradient ? pack('the gradient', sites, gradient) : undefined,
  };
  const n = widthOf(sites);
  return {
    result: callJob({ command, model: target.model, args: { ...point, ...args } }),
    read: (flat) => ({
      position: unpack(sites, flat),
      momentum: unpack(sites, flat, n),
      grad: unpack(sites, flat, 2 * n),
      logProb: flat[3 * n],
      energy: flat[3 * n + 1],
    }),
  };
}

/** The two ends' positions, and then their momenta. */
export function isUTurn(ends: ValuesInput[]): boolean {
  const roles = ['positionMinus', 'positionPlus', 'momentumMinus', 'momentumPlus'];
  check(roles[2], ends[2], record);
  // Positions may hold derived sites too, so the names are those of a momentum.
  const sites = Object.entries(ends[2]).map(
    ([name, value]): Site => ({ name, shape: flatten(name, value, { allowNaN: true }).shape, free: true }),
  );
  return call(
    'isUTurn',
    ends.map((values, i) => pack(roles[i], sites, values)),
  );
}
