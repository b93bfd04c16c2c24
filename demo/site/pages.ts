// Puts round each page what all pages share, and typesets its mathematics and its code listings.
import { readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import katex from 'katex';
import type { Plugin } from 'vite';
import { listing } from './listing.js';

const TOOLS = { 'index.html': 'Binary', 'image.html': 'Image', 'orbit.html': 'Orbit', 'playground.html': 'Playground' };
const TUTORIALS = {
  'nuts.html': 'How NUTS works',
  'mass.html': 'The mass matrix',
  'gauss-newton.html': 'The Gauss–Newton mass',
  'variational.html': 'Variational inference',
};
export const PAGES = Object.keys({ ...TOOLS, ...TUTORIALS });

/** The browser itself refuses any request to another origin, even from code typed in the playground. */
const POLICY = "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; form-action 'none'; base-uri 'none'";

const link = (href: string, text: string, current: string | false) =>
  `<a href="./${href}"${current ? ` aria-current="${current}"` : ''}>${text}</a>`;

function links(titles: Record<string, string>, page: string): string[] {
  return Object.entries(titles).map(([file, title]) => link(file, title, file === page && 'page'));
}

function header(page: string): string {
  const isTutorial = page in TUTORIALS;
  const lessons = links(TUTORIALS, page).map((each) => `<li>${each}</li>`);
  return `<a class="skip" href="#main">Skip to the content</a>
<header class="masthead">
  <a class="brand" href="./index.html"><img src="/icon.svg" alt="" width="26" height="26">cobnut</a>
  <nav aria-label="Site">${links(TOOLS, page).join('')}${link('nuts.html', 'Learn', isTutorial && 'true')}</nav>
</header>
${isTutorial ? `<nav class="lessons" aria-label="Tutorials"><ol>${lessons.join('')}</ol></nav>` : ''}`;
}

const FOOTER = `<footer>Everything here is computed in this tab, and no file leaves it.
cobnut is a library for the browser and Node, under the MIT licence.</footer>`;

const typeset = (html: string) =>
  html.replace(/\\\((.+?)\\\)|\\\[(.+?)\\\]/gs, (_, inline?: string, display?: string) =>
    katex.renderToString((inline ?? display ?? '').replaceAll('&amp;', '&'), { displayMode: !inline }),
  );

/** Fetches the tools' worker alongside the page's own scripts, instead of after them. */
export function preloadWorker(): Plugin {
  return {
    name: 'preload-worker',
    transformIndexHtml(_, { filename, bundle = {} }) {
      const worker = Object.keys(bundle).find((file) => basename(file).startsWith('worker-'));
      const attrs = { rel: 'preload', as: 'fetch', crossorigin: true, href: `./${worker}` };
      return worker && basename(filename) in TOOLS ? [{ tag: 'link', attrs, injectTo: 'head' }] : [];
    },
  };
}

export function pages(): Plugin {
  return {
    name: 'pages',
    transformIndexHtml: {
      order: 'pre',
      handler(html, { filename, server }) {
        const head = [
          '<meta charset="utf-8">',
          server ? '' : `<meta http-equiv="Content-Security-Policy" content="${POLICY}">`,
          '<meta name="viewport" content="width=device-width, initial-scale=1">',
          '<meta name="color-scheme" content="light dark">',
          '<link rel="icon" href="/icon.svg">',
        ];
        return typeset(html)
          .replace('<head>', `<head>${head.join('')}`)
          .replace('<body>', `<body>${header(basename(filename))}`)
          .replace('</body>', `${FOOTER}</body>`)
          .replace(/<!-- part: (\w+) -->/g, (_, name) =>
            readFileSync(`${dirname(filename)}/site/parts/${name}.html`, 'utf8'),
          )
          .replace(/<!-- code: (.+?) -->/g, (_, words: string) =>
            listing(`${dirname(filename)}/src/tutorials`, words.split(' ')),
          );
      },
    },
  };
}
