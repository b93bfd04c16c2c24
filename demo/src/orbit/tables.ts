// Tables of positions, of velocities or of both, told apart by their columns.
import {
  type CartesianPositions,
  readPositions,
  readVelocities,
  skyOffsets,
  type VelocitySeries,
} from 'cobnut/interferometry';
import { readText } from '../engine/files.js';

export interface Table {
  name: string;
  text: string;
}

export interface Contents extends Table {
  positions?: Required<CartesianPositions<number[]>>;
  velocities?: VelocitySeries<number[]>[];
}

/** What `read` finds. A table that simply has no such rows gives nothing, and any other fault is refused. */
function attempt<Found>({ name, text }: Table, read: (text: string) => Found, lacks: string[]): Found | undefined {
  try {
    return read(text);
  } catch (error) {
    const reason = (error as Error).message.replace(/^read\w+: /, '');
    if (!reason.includes('no row has')) throw new Error(`${name} cannot be read: ${reason}`);
    lacks.push(reason);
    return undefined;
  }
}

export function contentsOf(table: Table): Contents {
  const lacks: string[] = [];
  const positions = attempt(table, (text) => skyOffsets(readPositions(text)), lacks);
  const velocities = attempt(table, readVelocities, lacks);
  if (!positions && !velocities) {
    throw new Error(`${table.name} holds neither positions nor velocities: ${lacks[0].split(';')[0]}, and ${lacks[1]}`);
  }
  return { ...table, positions, velocities };
}

export const tablesOf = (files: File[]): Promise<Table[]> =>
  Promise.all(files.map(async (file) => ({ name: file.name, text: await readText(file) })));

/** Several tables of positions as one. The exported script has the same lines. */
export function joined(all: Required<CartesianPositions<number[]>>[]): Required<CartesianPositions<number[]>> {
  const columns = (Object.keys(all[0]) as (keyof CartesianPositions)[]).map((name) => [
    name,
    all.flatMap((each) => each[name]),
  ]);
  return Object.fromEntries(columns);
}

/** Whether each file has positions, and whether it has velocities. */
export async function checkTables(files: File[]): Promise<[positions: boolean, velocities: boolean][]> {
  return (await tablesOf(files)).map(contentsOf).map((each) => [!!each.positions, !!each.velocities]);
}
