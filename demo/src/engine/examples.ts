// The examples of a page are small modules, so that an exported script can repeat one word for word.

export interface Example<Made> {
  make(): Made;
  /** Defines the function `example`. */
  source: string;
}

/** Takes two globs of one folder: of each module's `example`, and of its text. */
export function exampleNamed<Made>(
  name: string,
  makers: Record<string, () => Made>,
  sources: Record<string, string>,
): Example<Made> {
  const path = `./examples/${name}.ts`;
  if (!Object.hasOwn(makers, path)) throw new Error(`There is no example named ${name}.`);
  return { make: makers[path], source: sources[path].replace('export function', 'function').trim() };
}
