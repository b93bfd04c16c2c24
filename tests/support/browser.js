import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { preview } from 'vite';

/** A browser's path, from an environment variable or from PATH. */
export function findBrowser(variable, names) {
  const onPath = names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const found = process.env[variable] ?? onPath.find(existsSync);
  if (!found) throw new Error(`The browser tests need ${names[0]}: put it on PATH, or set ${variable} to its path.`);
  return found;
}

export function launchChromium() {
  return chromium.launch({
    executablePath: findBrowser('COBNUT_CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome', 'chrome']),
    args: ['--disable-background-networking', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
}

/** Serves a folder as a plain static host would, under `base` and with no headers but those given. */
export async function serve(folder, { base = '/', headers = {} } = {}) {
  const server = await preview({
    configFile: false,
    root: folder,
    base,
    appType: 'mpa',
    logLevel: 'silent',
    build: { outDir: '.' },
    preview: { host: '127.0.0.1', port: 0, headers },
  });
  return { url: server.resolvedUrls.local[0], close: () => server.close() };
}
