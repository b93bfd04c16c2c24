// Text only ever enters the page as text nodes, so a name from a file cannot become markup.

export type Child = Node | string | false | undefined;

export function element<Name extends keyof HTMLElementTagNameMap>(
  name: Name,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Name] {
  const created = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) created.setAttribute(key, value);
  created.append(...children.filter((child) => child !== false && child !== undefined));
  return created;
}

export function find<Found extends Element = HTMLElement>(selector: string, within: ParentNode = document): Found {
  const found = within.querySelector<Found>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

/** A table whose rows are named by their first cell. It scrolls sideways on a narrow screen. */
export function table(label: string, heads: string[], rows: Child[][]): HTMLElement {
  const row = ([name, ...cells]: Child[]) =>
    element('tr', {}, element('th', { scope: 'row' }, name), ...cells.map((cell) => element('td', {}, cell)));
  const head = element('tr', {}, ...heads.map((text) => element('th', { scope: 'col' }, text)));
  const whole = element('table', {}, element('thead', {}, head), element('tbody', {}, ...rows.map(row)));
  return element('div', { class: 'table', role: 'group', tabindex: '0', 'aria-label': label }, whole);
}

/** Headline numbers, each under its name. */
export function facts(entries: Record<string, string>): HTMLElement {
  const pairs = Object.entries(entries).map(([name, value]) =>
    element('div', {}, element('dt', {}, name), element('dd', {}, value)),
  );
  return element('dl', { class: 'facts' }, ...pairs);
}

/** A button that saves a file, which is made when it is asked for. */
export function downloadButton(label: string, filename: string, contents: () => BlobPart): HTMLButtonElement {
  const button = element(
    'button',
    { type: 'button', class: 'download', 'aria-label': `${label}: save ${filename}` },
    label,
  );
  button.onclick = () => {
    const href = URL.createObjectURL(new Blob([contents()], { type: 'application/octet-stream' }));
    element('a', { href, download: filename }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return button;
}
