// A tutorial shows the very functions that make its figures, cut from their file when the site is built.
import { readFileSync } from 'node:fs';
import { typescriptLanguage } from '@codemirror/lang-javascript';
import { classHighlighter, highlightCode } from '@lezer/highlight';

const { parser } = typescriptLanguage;

/** A file's top-level declarations by name, each with the comment before it and without `export`. */
function declarations(source: string): Map<string, string> {
  const found = new Map<string, string>();
  for (let node = parser.parse(source).topNode.firstChild; node; node = node.nextSibling) {
    const text = source.slice(node.from, node.to).replace(/^export /, '');
    const comment = node.prevSibling?.name === 'BlockComment' && node.prevSibling;
    const name = /^(?:async )?(?:function\*?|const) (\w+)/.exec(text)?.[1];
    if (name) found.set(name, comment ? `${source.slice(comment.from, comment.to)}\n${text}` : text);
  }
  return found;
}

/** `words` are files in `folder`, each followed by the names to show from it. */
export function listing(folder: string, words: string[]): string {
  let known = new Map<string, string>();
  const pieces: string[] = [];
  for (const word of words) {
    if (word.endsWith('.ts')) known = declarations(readFileSync(`${folder}/${word}`, 'utf8'));
    else if (known.has(word)) pieces.push(known.get(word) as string);
    else throw new Error(`a listing asks for ${word}, which its file does not declare`);
  }
  const code = pieces.join('\n\n');
  let html = '';
  const put = (text: string, classes: string) => {
    const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
    html += /keyword|string|number|comment/.test(classes) ? `<span class="${classes}">${escaped}</span>` : escaped;
  };
  highlightCode(code, parser.parse(code), classHighlighter, put, () => put('\n', ''));
  return `<details class="listing" open><summary>The code that runs</summary><pre tabindex="0"><code>${html}</code></pre></details>`;
}
