// A form's controls, kept in the address after the #, which is never sent to a server.

type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

/** Browsers and chat programs cut longer links short. */
const LONGEST_VALUE = 20_000;

export const linked = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));

/** A slider with `data-log` moves in the logarithm of its value. */
const isLogarithmic = (control: Control) => 'log' in control.dataset;

function read(control: Control): string {
  if (control instanceof HTMLInputElement && control.type === 'checkbox') return control.checked ? 'on' : 'off';
  return isLogarithmic(control) ? String(Number((10 ** Number(control.value)).toPrecision(2))) : control.value;
}

function write(control: Control, value: string): void {
  if (control instanceof HTMLSelectElement) {
    const isKnown = [...control.options].some((option) => option.value === value);
    // The choices of a list with `data-open` come from files that may not have been given yet.
    if (!isKnown && 'open' in control.dataset) control.add(new Option(value, value));
    if (isKnown || 'open' in control.dataset) control.value = value;
  } else if (control instanceof HTMLInputElement && control.type === 'checkbox') control.checked = value === 'on';
  else control.value = isLogarithmic(control) ? String(Math.log10(Number(value))) : value;
}

export class Settings {
  readonly #form: HTMLFormElement;
  readonly #prefix: string;
  readonly #defaults = new Map<string, string>();

  /** `prefix` tells apart the forms of one page. */
  constructor(form: HTMLFormElement, prefix = '') {
    this.#form = form;
    this.#prefix = prefix;
    for (const control of this.#controls()) this.adopt(control);
    form.addEventListener('input', () => this.#showValues());
    form.addEventListener('change', () => this.save());
    form.addEventListener('submit', (event) => event.preventDefault());
  }

  /** Takes a control's present value as its default, and then gives it the link's. */
  adopt(control: Control): void {
    this.#defaults.set(control.name, read(control));
    const value = linked().get(this.#prefix + control.name);
    if (value !== null) write(control, value);
    this.#showValues();
  }

  text(name: string): string {
    return read(this.#control(name));
  }

  flag(name: string): boolean {
    return this.text(name) === 'on';
  }

  /** Nothing if the box is empty. */
  optional(name: string): number | undefined {
    const control = this.#control(name);
    if (!control.validity.valid) {
      const label = control.labels?.[0]?.firstChild?.textContent?.trim() ?? name;
      throw new Error(`${label}: ${control.validationMessage}`);
    }
    return control.value === '' ? undefined : Number(read(control));
  }

  number(name: string): number {
    return this.optional(name) ?? Number(this.#defaults.get(name));
  }

  set(name: string, value: string): void {
    write(this.#control(name), value);
    this.#showValues();
  }

  /** Sets a value that the link need not mention. */
  setDefault(name: string, value: string): void {
    this.set(name, value);
    this.#defaults.set(name, this.text(name));
  }

  reset(...names: string[]): void {
    for (const name of names) this.set(name, this.#defaults.get(name) ?? '');
  }

  /** Replaces the choices that came from files, and keeps the chosen one if it is still there. */
  offer(name: string, choices: readonly string[], none?: string): void {
    const select = this.#control(name) as HTMLSelectElement;
    const chosen = select.value;
    select.replaceChildren(...(none ? [new Option(none, '')] : []), ...choices.map((each) => new Option(each, each)));
    this.#defaults.set(name, select.value);
    if (choices.includes(chosen)) select.value = chosen;
  }

  save(): void {
    const parameters = linked();
    for (const name of this.#defaults.keys()) parameters.delete(this.#prefix + name);
    for (const control of this.#controls()) {
      const value = read(control);
      if (value !== this.#defaults.get(control.name) && value.length <= LONGEST_VALUE) {
        parameters.set(this.#prefix + control.name, value);
      }
    }
    const fragment = parameters.toString();
    history.replaceState(null, '', fragment ? `#${fragment}` : location.pathname + location.search);
  }

  #controls(): Control[] {
    return [...this.#form.querySelectorAll<Control>('input[name], select[name], textarea[name]')];
  }

  #control(name: string): Control {
    const control = this.#controls().find((each) => each.name === name);
    if (!control) throw new Error(`the form has no control named ${name}`);
    return control;
  }

  #showValues(): void {
    for (const slider of this.#form.querySelectorAll<HTMLInputElement>('input[type=range]')) {
      slider.setAttribute('aria-valuetext', read(slider));
      slider.closest('label')?.querySelector('b')?.replaceChildren(read(slider).replace('-', '−'));
    }
  }
}
