// Where a tool's data come from: one of its examples, or the reader's files.
import { find } from './dom.js';
import { form, onFiles, settings, wait } from './tool.js';

/** The value of the list of examples while files are in use. */
const FILES = 'files';
let files: File[] = [];

export const source = (): { files: File[] } | { example: string } =>
  settings.text('example') === FILES ? { files } : { example: settings.text('example') };

/** The priors that were typed, by site. */
export function typedPriors(): Record<string, string> {
  const typed = priorBoxes().map((box) => [box.name.slice('prior.'.length), box.value.trim()]);
  return Object.fromEntries(typed.filter(([, text]) => text));
}

const priorBoxes = () => [...form.querySelectorAll<HTMLInputElement>('[name^="prior."]')];

/** Shows in each empty box the prior that was chosen for it. */
export function showPriors(chosen: Record<string, string>): void {
  for (const box of priorBoxes()) {
    box.dataset.otherwise ??= box.placeholder;
    box.placeholder = chosen[box.name.slice('prior.'.length)] ?? box.dataset.otherwise;
  }
}

export interface Sources {
  /** Checks files that were dropped, given those in use, and returns the ones to use. */
  accept(dropped: File[], present: File[]): Promise<File[]>;
  /** Settings that describe one dataset, and are cleared for the next. Priors always are. */
  particular: string[];
  refit(): void;
}

/** Fits now, and again whenever the data or a setting change. */
export function watchSources({ accept, particular, refit }: Sources): void {
  const list = find<HTMLSelectElement>('[name=example]');
  const ownFiles = find<HTMLOptionElement>(`[value=${FILES}]`, list);
  const isWaiting = () => list.value === FILES && files.length === 0;
  const clear = () => settings.reset(...particular, ...priorBoxes().map((box) => box.name));
  const start = () =>
    isWaiting()
      ? wait('This link was made with your own files, which it does not hold. Drop them here again.')
      : refit();
  onFiles(async (dropped) => {
    const present = list.value === FILES ? files : [];
    const accepted = await accept(dropped, present);
    // A link's settings were meant for these files, and so are those of files that are added to.
    if (!isWaiting() && !accepted.some((file) => present.includes(file))) clear();
    files = accepted;
    ownFiles.hidden = false;
    ownFiles.textContent = files.map((file) => file.name).join(', ');
    list.value = FILES;
    refit();
  });
  form.addEventListener('change', ({ target }) => {
    if (target === list) clear();
    if (!(target as HTMLElement).matches('[data-display]')) start();
  });
  start();
}
