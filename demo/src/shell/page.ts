import { find } from './dom.js';

/** What every page does for itself. */
export function preparePage(): void {
  // The fragment holds the settings, so the skip link must not replace it.
  find('.skip').addEventListener('click', (event) => {
    event.preventDefault();
    find('main').focus();
  });

  // Settings are read once, so a link that is pasted over this one needs a fresh start.
  addEventListener('hashchange', () => location.reload());

  // The copy for offline use waits until the first result is on the screen. Without it the page still works.
  if (import.meta.env.PROD) setTimeout(() => navigator.serviceWorker?.register('./offline.js').catch(() => {}), 3000);
}
