// A live figure: its controls, its pictures and its numbers.
import { ess, type Run, type Trace, type TrajectoryPoint, type Values } from 'cobnut';
import { type Child, find, table } from '../shell/dom.js';
import { count, figures, fixed } from '../shell/format.js';
import { preparePage } from '../shell/page.js';
import { Settings } from '../shell/settings.js';
import { mean, moments } from '../shell/statistics.js';
import { type Report, Status } from '../shell/status.js';
import { type Axes, Plane, type Point, RED } from './plane.js';

export class Lab {
  readonly root: HTMLElement;
  readonly settings: Settings;
  readonly form: HTMLFormElement;

  constructor(id: string) {
    this.root = find(`#${id}`);
    this.form = find('form', this.root);
    this.settings = new Settings(this.form, `${id}.`);
  }

  /** The picture in the lab's `index`th empty figure. */
  plane(index: number, axes: Axes): Plane {
    return new Plane(this.root.querySelectorAll<HTMLElement>('.figure')[index], axes);
  }

  readout(...children: Child[]): void {
    find('.readout', this.root).replaceChildren(...children.filter((child) => child !== false && child !== undefined));
  }

  /** Draws now, and at once whenever a control moves. */
  live(draw: () => void): void {
    const update = () => {
      try {
        draw();
      } catch (error) {
        this.readout(`That cannot be run: ${(error as Error).message}`);
      }
    };
    this.form.addEventListener('input', update);
    setTimeout(update);
  }

  /** For work that takes longer than a frame. It starts when the figure comes near, and when a control is let go. */
  task(work: (signal: AbortSignal, report: Report) => Promise<void>): void {
    const status = new Status(this.root);
    const start = () => status.track(work);
    const watcher = new IntersectionObserver(
      (entries) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        watcher.disconnect();
        start();
      },
      { rootMargin: '300px' },
    );
    watcher.observe(this.root);
    this.form.addEventListener('change', start);
  }
}

/** Each lab starts in a task of its own, so that they do not add up to a long one. */
export function startTutorial(labs: (() => void)[]): void {
  preparePage();
  for (const start of labs) setTimeout(start);
}

export const pointOf = (values: Values): Point => [values.x as number, values.y as number];

export const pointsOf = (trace: Trace): Point[] => trace.x.map((x, i) => [x as number, trace.y[i] as number]);

export const sd = (draws: Trace[string]): number => moments(draws as number[]).sd;

/** What an independent draw of the slowest parameter costs, in gradients after warm-up. */
export function gradientsPerEffectiveDraw(run: Run): number {
  const free = run.sites.filter((site) => site.free);
  const trace = Object.fromEntries(free.map(({ name }) => [name, run.trace[name]]));
  const least = Math.min(...Object.values(ess({ trace, chains: run.chains })));
  return (mean(run.stats.nSteps) * run.stats.nSteps.length) / least;
}

/** A run of x and y as dots, with the divergent draws marked. */
export function scatter(plane: Plane, run: Run, colour: string): void {
  const points = pointsOf(run.trace);
  plane.dots('draws', points, { colour });
  const divergent = points.filter((_, i) => run.stats.diverging[i]);
  plane.dots('divergent', divergent, { colour: RED, width: 4.5, opacity: 0.9 });
}

/** How some runs compare, by name. */
export function costTable(label: string, runs: Record<string, Run>): HTMLElement {
  const rows = Object.entries(runs).map(([name, run]) => [
    name,
    fixed(mean(run.stats.nSteps), 1),
    figures(gradientsPerEffectiveDraw(run), 2),
    count(run.nDivergent),
  ]);
  return table(label, ['Mass matrix', 'Steps per draw', 'Gradients per effective draw', 'Divergent'], rows);
}

/** The two arms of a trajectory, from its start forwards and backwards in time. */
export const armsOf = (start: Values, steps: readonly TrajectoryPoint[]): Values[][] =>
  [1, -1].map((direction) => [
    start,
    ...steps.filter((step) => step.direction === direction).map((step) => step.values),
  ]);
