import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** Other people's observations, which are not part of the project. Tests that need them skip without the folder. */
const shared = resolve(root, process.env.COBNUT_SHARED ?? '../shared');
export const hasShared = existsSync(join(shared, 'data'));
export const sharedPath = (path) => join(shared, path);
export const sharedBytes = (path) => readFileSync(sharedPath(path));
export const sharedText = (path) => readFileSync(sharedPath(path), 'utf8');
export const sharedJSON = (path) => JSON.parse(sharedText(path));

export const fixturePath = (name) => join(root, 'tests/fixtures', name);
export const fixture = (name) => JSON.parse(readFileSync(fixturePath(name), 'utf8'));
