import { join } from 'node:path';
import { defineConfig } from 'vite';
import { offline } from './site/offline.js';
import { PAGES, pages, preloadWorker } from './site/pages.js';

export default defineConfig({
  // Relative addresses let the site live in any folder.
  base: './',
  appType: 'mpa',
  plugins: [pages(), preloadWorker(), offline()],
  build: {
    // The WebAssembly core is embedded in a script.
    chunkSizeWarningLimit: 2000,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    rolldownOptions: { checks: { pluginTimings: false }, input: PAGES.map((page) => join(import.meta.dirname, page)) },
  },
});
