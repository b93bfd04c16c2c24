// Writes a service worker that keeps a copy of the whole site, for telescopes and aeroplanes.
import { createHash } from 'node:crypto';
import type { Plugin } from 'vite';
import { PAGES } from './pages.js';

// The network comes first, so that a new version of the site is never hidden by the copy.
const serviceWorker = (version: string, files: string[]) => `
const prefix = 'cobnut ' + registration.scope + ' ';
const name = prefix + '${version}';
addEventListener('install', (event) => {
  event.waitUntil(caches.open(name).then((cache) => cache.addAll(${JSON.stringify(files)})).then(() => skipWaiting()));
});
addEventListener('activate', (event) => {
  const isOld = (other) => other.startsWith(prefix) && other !== name;
  const tidied = caches.keys().then((names) => Promise.all(names.filter(isOld).map((old) => caches.delete(old))));
  event.waitUntil(tidied.then(() => clients.claim()));
});
addEventListener('fetch', (event) => {
  const url = new URL(event.request.url);
  const file = url.origin + url.pathname.replace(/\\/$/, '/index.html');
  const copy = async () => (await caches.match(file, { cacheName: name, ignoreVary: true })) ?? Response.error();
  event.respondWith(fetch(event.request).catch(copy));
});
`;

export function offline(): Plugin {
  return {
    name: 'offline',
    enforce: 'post',
    generateBundle(_, bundle) {
      // KaTeX's fonts come in three formats, and every browser that runs cobnut takes the first.
      for (const file of Object.keys(bundle)) if (/\.(woff|ttf)$/.test(file)) delete bundle[file];
      const files = [...new Set([...PAGES, 'icon.svg', ...Object.keys(bundle)])].sort();
      const hash = createHash('sha256').update(files.join());
      for (const file of Object.values(bundle)) if (file.type === 'asset') hash.update(file.source);
      this.emitFile({ type: 'asset', fileName: 'offline.js', source: serviceWorker(hash.digest('hex'), files) });
    },
  };
}
