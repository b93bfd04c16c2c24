// Progress, a cancel button, errors and downloads, for one piece of work at a time.
import { downloadButton, find } from './dom.js';
import { fixed } from './format.js';

export type Report = (stage: string, fraction?: number) => void;

export class Status {
  readonly #root: HTMLElement;
  readonly #text: HTMLElement;
  readonly #bar: HTMLProgressElement;
  readonly #cancel: HTMLButtonElement;
  #running: AbortController | undefined;

  constructor(within: ParentNode = document) {
    this.#root = find('.status', within);
    this.#text = find('[role=status]', this.#root);
    this.#bar = find('progress', this.#root);
    this.#cancel = find('.cancel', this.#root);
    this.#cancel.onclick = () => this.#running?.abort();
  }

  /** Runs `work` in place of whatever is running. It returns false if later work took its place. */
  async track(work: (signal: AbortSignal, report: Report) => Promise<unknown>): Promise<boolean> {
    this.#running?.abort();
    const mine = new AbortController();
    const began = performance.now();
    this.#running = mine;
    this.complain('');
    this.#enter('running', 'Starting…');
    this.#bar.removeAttribute('value');
    let failure: unknown;
    try {
      await work(mine.signal, (stage, fraction) => {
        if (mine.signal.aborted) return;
        this.say(`${stage}…`);
        if (fraction === undefined) this.#bar.removeAttribute('value');
        else this.#bar.value = fraction;
      });
    } catch (error) {
      failure = error;
    }
    if (this.#running !== mine) return false;
    this.#running = undefined;
    if (mine.signal.aborted) this.#enter('cancelled', 'Cancelled, so what is shown may be unfinished.');
    else if (failure) {
      this.#enter('failed', 'Stopped.');
      this.complain(failure);
    } else this.#enter('done', `Done in ${fixed((performance.now() - began) / 1000, 2)} s.`);
    return true;
  }

  say(text: string): void {
    // A screen reader repeats the line whenever it is set.
    if (this.#text.textContent !== text) this.#text.textContent = text;
  }

  complain(problem: unknown): void {
    find('.problem', this.#root).textContent = problem instanceof Error ? problem.message : String(problem);
  }

  offer(label: string, filename: string, contents: BlobPart): void {
    find('.downloads', this.#root).append(downloadButton(label, filename, () => contents));
  }

  withdrawOffers(): void {
    find('.downloads', this.#root).replaceChildren();
  }

  #enter(state: string, text: string): void {
    this.#root.dataset.state = state;
    this.#bar.hidden = state !== 'running';
    this.#cancel.hidden = state !== 'running';
    this.say(text);
  }
}
