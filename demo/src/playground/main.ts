import { javascript } from '@codemirror/lang-javascript';
import { syntaxHighlighting } from '@codemirror/language';
import { classHighlighter } from '@lezer/highlight';
import type { MassForm } from 'cobnut';
import { cornerPlot, tracePlot } from 'cobnut/plot';
import { basicSetup, EditorView } from 'codemirror';
import { perform } from '../engine/client.js';
import type { Digest, Plottable } from '../engine/draws.js';
import { Card } from '../shell/card.js';
import { element, find } from '../shell/dom.js';
import { count } from '../shell/format.js';
import { findings, samplerFindings, summaryTable } from '../shell/posterior.js';
import { linked } from '../shell/settings.js';
import { form, onFiles, run, samplerSettings, settings, status, wait } from '../shell/tool.js';
import { EXAMPLES } from './examples.js';

const MOST_PLOTTED = 6;
/** A text box with more than this is too slow to type in. */
const MOST_EDITABLE = 100_000;

const [summary, diagnostics, corner, trace] = ['summary', 'diagnostics', 'corner', 'trace'].map((id) => new Card(id));
const dataBox = find<HTMLTextAreaElement>('[name=data]');
const fromLink = find('#from-link');
/** The whole of a file of which the box shows only the start. */
let largeData: string | undefined;

const editor = new EditorView({
  parent: find('#editor'),
  extensions: [
    basicSetup,
    javascript(),
    syntaxHighlighting(classHighlighter),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ 'aria-label': 'Model', tabindex: '0' }),
    EditorView.updateListener.of((update) => {
      if (update.docChanged) settings.set('code', update.state.doc.toString());
      if (update.focusChanged) settings.save();
    }),
  ],
});

const setCode = (insert: string) => editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert } });

/** These data stay out of the link unless they are edited. */
function setData(text: string): void {
  largeData = text.length > MOST_EDITABLE ? text : undefined;
  dataBox.readOnly = largeData !== undefined;
  settings.setDefault('data', largeData ? `${text.slice(0, 2000)}\n… (too large to edit here)` : text);
}

function loadExample(): void {
  const { code, data } = EXAMPLES[settings.text('example')];
  settings.setDefault('code', code);
  setCode(code);
  setData(data);
}

function showResult(digest: Digest, draws: Plottable, omitted: number): void {
  const free = draws.sites.filter((site) => site.free);
  const plotted = new Set((free.length > 0 ? free : draws.sites).slice(0, 4).map((site) => site.name));
  const boxes = new Map(draws.sites.map(({ name }) => [name, element('input', { type: 'checkbox' })]));
  const plot = () => {
    for (const [name, box] of boxes) {
      box.checked = plotted.has(name);
      box.disabled = plotted.size === (box.checked ? 1 : MOST_PLOTTED);
    }
    const names = [...boxes.keys()].filter((name) => plotted.has(name));
    corner.draw((width) => cornerPlot(draws, { names, width }));
    trace.draw((width) => tracePlot(draws, { names, width }));
  };
  for (const [name, box] of boxes) {
    box.onchange = () => {
      if (!plotted.delete(name)) plotted.add(name);
      plot();
    };
  }
  diagnostics.show(findings(...samplerFindings(digest)));
  summary.show(
    summaryTable(digest.rows, ({ name }) => element('label', { class: 'check' }, boxes.get(name), name)),
    omitted > 0 && element('p', { class: 'note' }, `${count(omitted)} more entries are in the CSV file.`),
  );
  plot();
}

function sampleModel(): Promise<void> {
  fromLink.hidden = true;
  const input = () => ({
    code: settings.text('code'),
    data: largeData ?? settings.text('data'),
    options: {
      ...samplerSettings(),
      mass: settings.text('mass') as MassForm,
      targetAcceptance: settings.optional('acceptance'),
    },
  });
  return run('playground', input, {
    data(shapes, notes) {
      const names = shapes
        .slice(0, 20)
        .map(([name, length]) => (length === undefined ? name : `${name} (${count(length)})`));
      find('#data-report').textContent = [
        `Read ${names.join(', ') || 'no data'}${shapes.length > 20 ? '…' : '.'}`,
        ...notes,
      ].join(' ');
    },
    result: showResult,
  });
}

form.addEventListener('submit', sampleModel);
form.addEventListener(
  'keydown',
  (event) => {
    if (event.key !== 'Enter') return;
    // Enter in a box would submit the form, which is no consent to run a stranger's code.
    if (!fromLink.hidden && (event.target as HTMLInputElement).type === 'number') event.preventDefault();
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    sampleModel();
  },
  { capture: true },
);
find('[name=example]').addEventListener('change', () => {
  loadExample();
  sampleModel();
});
onFiles(async ([file, ...others]) => {
  if (others.length > 0) throw new Error('The playground takes one data file at a time.');
  setData(await perform('checkData', file));
  status.complain('');
  find('#data-report').textContent = `${file.name} is loaded. Name its columns in the model, and press Run.`;
  settings.save();
});

const link = linked();
loadExample();
settings.set('data', link.get('data') ?? settings.text('data'));
if (link.has('code')) {
  setCode(link.get('code') ?? '');
  fromLink.hidden = false;
  wait('Nothing has been run yet.');
} else sampleModel();
