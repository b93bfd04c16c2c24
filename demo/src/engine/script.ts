// Scripts that repeat a run in Node. Whatever came from a file or a link enters one only as a literal.

/** A piece of code that `literal` leaves as it is. */
export class Code {
  constructor(readonly text: string) {}
}

export function literal(value: unknown): string {
  if (value instanceof Code) return value.text;
  if (typeof value === 'number') return String(value);
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .map(([name, member]) => `${/^[a-z]\w*$/i.test(name) ? name : JSON.stringify(name)}: ${literal(member)}`);
  return members.length > 0 ? `{ ${members.join(', ')} }` : '{}';
}

/** `imports` lists the names that `code` needs from each module. */
export function script(filename: string, imports: Record<string, string[]>, code: string): string {
  const all = {
    ...imports,
    'node:fs': [...(imports['node:fs'] ?? []), 'writeFileSync'],
  };
  const lines = Object.entries(all)
    .filter(([, names]) => names.length > 0)
    .map(([from, names]) => `import { ${[...new Set(names)].sort().join(', ')} } from '${from}';`);
  return `// Repeats a run of the cobnut site, with its seed: npm install cobnut && node ${filename}\n${lines.join('\n')}\n\n${code.trim()}\n`;
}

/** The lines that end most scripts. They need `summary` and `toCSV`. */
export const saveDraws = (run: string, filename: string): string =>
  `console.table(summary(${run}));\nwriteFileSync('${filename}', toCSV(${run}));`;
