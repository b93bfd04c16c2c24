// The page of a tool: settings at the side, a status line, and cards that a task fills.
import { cornerPlot, tracePlot } from 'cobnut/plot';
import { type Handlers, type InputOf, perform, type TaskName, workerScript } from '../engine/client.js';
import { allCards } from './card.js';
import { find } from './dom.js';
import { preparePage } from './page.js';
import { Settings } from './settings.js';
import { Status } from './status.js';

preparePage();

export const form = find<HTMLFormElement>('#settings');
export const settings = new Settings(form);
export const status = new Status();

// On a phone the settings lie above the results, and would push them off the screen.
if (matchMedia('(max-width: 900px)').matches) {
  for (const section of form.querySelectorAll('details')) section.open = false;
}

// The first figure is several times slower than later ones, so small ones are drawn while the worker starts.
const rehearsal = {
  trace: { x: Array.from({ length: 100 }, Math.random), y: Array.from({ length: 100 }, Math.random) },
};
const warmUps = [
  () => (1).toLocaleString('en-US'),
  () => tracePlot(rehearsal, { names: ['x'] }),
  () => cornerPlot(rehearsal),
];
for (const warmUp of warmUps) workerScript.then(() => setTimeout(warmUp, 40));

export const samplerSettings = () => ({
  chains: settings.optional('chains'),
  nSamples: settings.optional('draws'),
  nWarmup: settings.optional('warmup'),
  seed: settings.number('seed'),
});

/** Runs a task. The last result stays as it is until the task says that its input is sound. */
export async function run<Name extends TaskName>(
  name: Name,
  input: () => InputOf<Name>,
  handlers: Handlers<Name>,
): Promise<void> {
  settings.save();
  const wasLast = await status.track((signal, report) =>
    perform(name, input(), handlers, {
      signal,
      report,
      offer: (label, filename, contents) => status.offer(label, filename, contents),
      begin() {
        status.withdrawOffers();
        for (const card of allCards()) card.expire();
      },
    }),
  );
  if (wasLast) for (const card of allCards()) card.dropIfStale();
}

/** Leaves the page empty, for a link that needs something from the reader first. */
export function wait(message: string): void {
  status.say(message);
  for (const card of allCards()) card.root.hidden = true;
}

/** Calls `accept` with files that are chosen, or dropped anywhere on the page. What it throws is shown. */
export function onFiles(accept: (files: File[]) => Promise<void>): void {
  const picker = find<HTMLInputElement>('input[type=file]');
  const take = async (files: File[]) => {
    if (files.length === 0) return;
    document.body.classList.add('reading');
    await accept(files).catch((error) => status.complain(error));
    document.body.classList.remove('reading');
  };
  const carriesFiles = (event: DragEvent) => event.dataTransfer?.types.includes('Files');
  picker.addEventListener('change', (event) => {
    event.stopPropagation();
    take([...(picker.files ?? [])]);
    // So that the same file can be chosen again.
    picker.value = '';
  });
  addEventListener('dragover', (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    document.body.classList.add('dropping');
  });
  addEventListener('dragleave', () => document.body.classList.remove('dropping'));
  const drop = (event: DragEvent) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.remove('dropping');
    take([...(event.dataTransfer?.files ?? [])]);
  };
  // It is caught on the way down, before an editor can paste the file into itself.
  addEventListener('drop', drop, { capture: true });
}
