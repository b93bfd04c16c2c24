// The parts of a page that hold results. Each is drawn in a task of its own, and only its latest state.
import { toSVG } from 'cobnut/plot';
import { type Child, downloadButton, element, find } from './dom.js';

const pending = new Map<Card, () => void>();
const cards: Card[] = [];

function drawNext(): void {
  const [[card, draw]] = pending;
  pending.delete(card);
  // Waiting for a frame keeps the layout of several figures from piling up in one.
  if (pending.size > 0) requestAnimationFrame(() => setTimeout(drawNext));
  draw();
}

export class Card {
  readonly root: HTMLElement;
  readonly #body: HTMLElement;
  #figure: ((width: number) => SVGSVGElement) | undefined;
  #width = 0;

  constructor(id: string) {
    this.root = find(`#${id}`);
    this.#body = this.root.querySelector('.body') ?? this.root.appendChild(element('div', { class: 'body' }));
    if (this.root.classList.contains('figure')) {
      this.root.append(downloadButton('SVG', `${id}.svg`, () => toSVG(find<SVGSVGElement>('svg', this.#body))));
    }
    new ResizeObserver(() => {
      if (Math.abs(this.#body.clientWidth - this.#width) > 2) this.redraw();
    }).observe(this.#body);
    cards.push(this);
  }

  show(...children: Child[]): void {
    this.#schedule(() =>
      this.#body.replaceChildren(...children.filter((child) => child !== false && child !== undefined)),
    );
  }

  /** The figure is made again whenever the card's width changes. */
  draw(figure: (width: number) => SVGSVGElement): void {
    this.#figure = figure;
    this.#schedule(() => {
      this.#width = this.#body.clientWidth;
      try {
        this.#body.replaceChildren(figure(Math.max(240, this.#width)));
      } catch (error) {
        this.#body.replaceChildren(
          element('p', { class: 'note' }, `This cannot be drawn: ${(error as Error).message}`),
        );
      }
    });
  }

  redraw(): void {
    if (this.#figure) this.draw(this.#figure);
  }

  /** Dims the card until it is given something new. */
  expire(): void {
    this.#figure = undefined;
    this.#setStale(true);
  }

  /** Takes the card away if it was given nothing new. */
  dropIfStale(): void {
    const isEmpty = !this.#body.hasChildNodes() && !pending.has(this);
    if (!this.root.inert && !isEmpty) return;
    this.root.hidden = true;
    this.#body.replaceChildren();
  }

  #setStale(isStale: boolean): void {
    this.root.classList.toggle('stale', isStale);
    this.root.inert = isStale;
  }

  #schedule(draw: () => void): void {
    this.root.hidden = false;
    this.#setStale(false);
    this.root.setAttribute('aria-busy', 'true');
    if (pending.size === 0) setTimeout(drawNext);
    pending.set(this, () => {
      this.root.removeAttribute('aria-busy');
      draw();
    });
  }
}

export const allCards = (): readonly Card[] => cards;

export const cardsNamed = <Id extends string>(...ids: Id[]) =>
  Object.fromEntries(ids.map((id) => [id, new Card(id)])) as Record<Id, Card>;
