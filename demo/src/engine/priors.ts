// Priors as people type them, such as Uniform(0, 2). They are parsed and never run, so a link can carry them.
import {
  Beta,
  Cauchy,
  type Distribution,
  Exponential,
  Gamma,
  HalfNormal,
  LogNormal,
  LogUniform,
  type ModelJSON,
  Normal,
  StudentT,
  Uniform,
} from 'cobnut';
import { Code } from './script.js';

const DISTRIBUTIONS = {
  Uniform,
  LogUniform,
  Normal,
  LogNormal,
  HalfNormal,
  Exponential,
  Gamma,
  Beta,
  StudentT,
  Cauchy,
};
type Kind = keyof typeof DISTRIBUTIONS;
const KINDS = Object.keys(DISTRIBUTIONS) as Kind[];

const numberIn = (text: string) => (text.trim() === '' ? Number.NaN : Number(text.replaceAll('−', '-')));

function parse(site: string, text: string): number | { kind: Kind; args: number[] } {
  if (Number.isFinite(numberIn(text))) return numberIn(text);
  const [, name, inside] =
    /^(?:new\s+)?(\w+)\s*\((.*)\)$/.exec(text.replace(/^([^±]+?)(?:±|\+\/?-)(.+)$/, 'Normal($1,$2)')) ?? [];
  const kind = KINDS.find((each) => each.toLowerCase() === name?.toLowerCase());
  const problem = `The prior of ${site}, “${text}”,`;
  if (!kind)
    throw new Error(
      `${problem} is not a number, a value ± its error, or one of ${KINDS.join(', ')} with its arguments in brackets.`,
    );
  const needed = DISTRIBUTIONS[kind].length;
  const args = inside.split(',').map(numberIn);
  if (args.length !== needed || !args.every(Number.isFinite)) {
    throw new Error(`${problem} needs ${needed === 1 ? 'one number' : `${needed} numbers, separated by commas`}.`);
  }
  return { kind, args };
}

/** The priors for the library, the same as code, and the names that the code imports. */
export function parsePriors(texts: Record<string, string>) {
  const priors: Record<string, number | Distribution> = {};
  const code: Record<string, number | Code> = {};
  const imports: string[] = [];
  for (const [site, text] of Object.entries(texts)) {
    const prior = parse(site, text);
    if (typeof prior === 'number') {
      priors[site] = prior;
      code[site] = prior;
      continue;
    }
    const Kind = DISTRIBUTIONS[prior.kind] as new (...args: number[]) => Distribution;
    priors[site] = new Kind(...prior.args);
    code[site] = new Code(`new ${prior.kind}(${prior.args.join(', ')})`);
    imports.push(prior.kind);
  }
  return { priors, code: Object.keys(code).length > 0 ? code : undefined, imports };
}

function brief(value: number): string {
  const rounded = Number(value.toPrecision(3));
  return rounded !== 0 && Math.abs(rounded) < 1e-3 ? rounded.toExponential() : String(rounded);
}

/** The priors that a model has, in the same notation. */
export function priorsOf(model: ModelJSON): Record<string, string> {
  const statements = model.statements as { kind: string; name: string; distribution: { type: string } }[];
  return Object.fromEntries(
    statements.flatMap(({ kind, name, distribution }) => {
      if (kind !== 'variable') return [];
      const { type, ...args } = distribution;
      const numbers = Object.values(args) as unknown[];
      if (!numbers.every((each) => typeof each === 'number')) return [];
      return [[name, `${type}(${numbers.map((each) => brief(each)).join(', ')})`]];
    }),
  );
}
