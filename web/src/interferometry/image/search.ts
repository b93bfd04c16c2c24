// Chooses a plan by evidence: first among starts, while the error floor is lowered, and then among its neighbours.
import { type Job, ownTurn } from '../../core/task.js';
import { climb, climbJob, type Effort, type Resources, type Summit } from './climb.js';
import { CENTROID_PIXELS, carried, type Extra, LATENT, modelOf, type Plan, type Priors, type Start } from './plan.js';
import type { Survey } from './survey.js';
import { type Choices, startingPlans } from './templates.js';

export type Candidate = Start & Summit;

const ROUGH: Effort = { maxSteps: 30, tolerance: 0.3, weigh: true };
const FINE: Effort = { maxSteps: 30, tolerance: 0.05, weigh: true, withMass: true };
/**
 * The error floor of each round, the most candidates that enter it, and how far behind in ln Z one may finish. If χ²/N
 * stays above `hopeless`, no grey image fits, and lowering the floor further would only fit the misfit.
 */
const ROUNDS = [
  { floor: 1, entrants: 6, behind: Infinity, hopeless: Infinity },
  { floor: 0.3, entrants: 6, behind: 90, hopeless: 3 },
  { floor: 0.1, entrants: 4, behind: 25, hopeless: 3 },
  { floor: 0.02, entrants: 3, behind: 25, hopeless: 8 },
  { floor: 0, entrants: 2, behind: 0, hopeless: Infinity },
];
/** The gains in ln Z that earn a change of σ or ℓ, a star or another site, a factor on V², and a wide field. */
const WORTH = { move: 2, site: 5, norm: 20, wideField: 30 };
/** Pairs of factors for σ and ℓ. Fine structure depends on their ratio, so the evidence has a ridge along which both change. */
const MOVES = {
  rougher: [
    { sigma: 2, length: 1 },
    { sigma: 1, length: 0.5 },
  ],
  smoother: [
    { sigma: 0.5, length: 1 },
    { sigma: 1, length: 2 },
  ],
  alongRidge: [
    { sigma: 2, length: 2 },
    { sigma: 0.5, length: 0.5 },
  ],
};
/** An error scale above this means that the quoted errors cannot be met. */
const NOTICEABLE_SCALE = 1.15;

export class Search {
  #fits = 0;

  constructor(
    readonly survey: Survey,
    readonly choices: Choices,
    readonly priors: Priors,
    readonly resources: Resources,
    /** Receives the leading fit as it improves, with a rough share of the search that is done. */
    readonly onStep: (leader: Start, chi2Red: number, fraction: number) => void,
  ) {}

  /** The chosen plan, fitted on its final grid, with its mass matrix. */
  async run(): Promise<Candidate> {
    const annealed = await this.#anneal();
    const chosen = annealed.plan.floor > 0 ? annealed : await this.#addSites(await this.#chooseField(annealed));
    const isNeeded = (name: Extra) =>
      !name.startsWith('noise.') || name in this.priors || (chosen.values[name] as number) > NOTICEABLE_SCALE;
    const start = changed(chosen, { ...chosen.plan.final, extras: chosen.plan.extras.filter(isNeeded) });
    const [fine] = await this.#fit([start], FINE);
    if (fine.evidence > chosen.evidence - WORTH.wideField) return fine;
    // The mode can lie down a narrow funnel in which the image fits the noise, far from the bulk of the posterior.
    const [near] = await this.#fit([start], { ...FINE, maxSteps: 4 });
    return near.evidence > fine.evidence ? near : fine;
  }

  /** Fits each start, showing the first if `watch`. The best comes first. */
  async #fit(starts: Start[], effort: Effort, watch = true): Promise<Candidate[]> {
    const jobs: Job[] = [];
    for (const { plan, values } of starts) {
      await ownTurn();
      jobs.push(climbJob(modelOf(this.survey, plan, this.priors), values, effort, this.resources.dtype));
    }
    const summits = await climb(jobs, this.resources, (values, chi2Red) => {
      if (watch) this.#show({ plan: starts[0].plan, values }, chi2Red);
    });
    this.#fits++;
    const candidates = summits.map((summit, i) => {
      const { plan } = starts[i];
      // The centroid's penalty is not normalised; without it the centre would wander by about a beam.
      const unpinned = 2 * Math.log(this.survey.beam.minor / (CENTROID_PIXELS * plan.pixelScale));
      const handicap = (plan.star ? WORTH.site : -unpinned) + (plan.isWide ? WORTH.wideField : 0);
      return { ...summit, plan, evidence: summit.evidence - handicap };
    });
    return candidates.sort((a, b) => b.evidence - a.evidence || 0);
  }

  #show(leader: Start, chi2Red: number): void {
    this.onStep(leader, chi2Red, 1 - 0.85 ** (this.#fits + 1));
  }

  async #anneal(): Promise<Candidate> {
    const { hasModes, hasPhases, band } = this.survey;
    const scales: Extra[] = hasPhases && !hasModes ? ['noise.vis_scale', 'noise.phi_scale'] : ['noise.vis_scale'];
    const isChromatic = band > 0.05 || 'env.flux.index' in this.priors;
    let field: (Start & { chi2Red?: number })[] = await startingPlans(this.survey, this.choices, this.resources);
    for (const start of field) {
      start.plan.extras = start.plan.star && isChromatic ? ['env.flux.index'] : [];
      // The template's flux may lie outside a prior of the user's.
      if ('env.flux' in this.priors) start.values = { [LATENT]: start.values[LATENT] };
    }

    for (const { floor, entrants, behind, hopeless } of hasModes ? ROUNDS.slice(-1) : ROUNDS) {
      // Error scales start too high, since they fall more easily than they rise.
      const scale = Math.min(2 * Math.max(1, field[0].chi2Red ?? 1), 100);
      const startingScales = scales.filter((name) => !(name in this.priors)).map((name) => [name, scale]);
      const starts = field.slice(0, entrants).map(({ plan, values }) => ({
        plan: { ...plan, floor, extras: floor > 0 ? plan.extras : [...plan.extras, ...scales] },
        values: { ...values, ...Object.fromEntries(startingScales) },
      }));
      const fitted = await this.#fit(starts, ROUGH);
      field = fitted.filter(({ evidence }) => !(evidence < fitted[0].evidence - behind));
      if (!(fitted[0].chi2Red > hopeless)) continue;

      let helped = await this.#addSites(fitted[0]);
      if (helped.chi2Red > hopeless) helped = await this.#walk(helped, MOVES.rougher);
      const wider = changed(helped, { floor: floor * Math.sqrt(helped.chi2Red) });
      if (helped.chi2Red > hopeless) return (await this.#fit([wider], ROUGH))[0];
      field = [helped];
    }
    return field[0] as Candidate;
  }

  /** The best of some changes to a plan, if it gains enough. */
  async #better(current: Candidate, changes: Partial<Plan>[], gain: number): Promise<Candidate | undefined> {
    const starts = changes.map((change) => changed(current, change));
    const [best] = await this.#fit(starts, ROUGH, false);
    if (!(best?.evidence > current.evidence + gain)) return undefined;
    this.#show(best, best.chi2Red);
    return best;
  }

  /** Repeats some moves for as long as one of them gains. */
  async #walk(current: Candidate, moves: typeof MOVES.rougher): Promise<Candidate> {
    const { sigma, length, field, pixelScale } = current.plan;
    const { sigma: fixedSigma, length: fixedLength } = this.choices;
    const changes = moves
      .filter((by) => (by.sigma === 1 || !fixedSigma) && (by.length === 1 || !fixedLength))
      .map((by) => ({ sigma: by.sigma * sigma, length: by.length * length }))
      .filter((to) => to.sigma === sigma || (to.sigma >= 0.5 && to.sigma <= 8))
      .filter((to) => (to.length < length ? to.length > pixelScale : to.length === length || to.length < field / 2));
    const next = await this.#better(current, changes, WORTH.move);
    return next ? this.#walk(next, moves) : current;
  }

  async #chooseField(current: Candidate): Promise<Candidate> {
    const rougher = await this.#walk(current, MOVES.rougher);
    return this.#walk(rougher === current ? await this.#walk(current, MOVES.smoother) : rougher, MOVES.alongRidge);
  }

  /** A site that the user gave a prior for is added whatever it gains. */
  async #with(current: Candidate, name: Extra, start: number, gain: number): Promise<Candidate> {
    const isAsked = name in this.priors;
    if (current.plan.extras.includes(name) || (!isAsked && gain === Infinity)) return current;
    const from = isAsked ? current : { ...current, values: { ...current.values, [name]: start } };
    const change = { extras: [...current.plan.extras, name] };
    return (await this.#better(from, [change], isAsked ? -Infinity : gain)) ?? current;
  }

  async #addSites(current: Candidate): Promise<Candidate> {
    const { beam, hasModes } = this.survey;
    const sized = await this.#with(
      current,
      'star.diam',
      beam.minor / 10,
      current.plan.star && !hasModes ? WORTH.site : Infinity,
    );
    // A factor on V² trades against diffuse light, so it must gain much unless the V² cannot be fitted without it.
    const gain = (sized.values['noise.vis_scale'] as number) > NOTICEABLE_SCALE ? WORTH.site : WORTH.norm;
    return this.#with(sized, 'vis_norm', 1, hasModes ? Infinity : gain);
  }
}

function changed({ plan: from, values }: Start, change: Partial<Plan>): Start {
  const plan = { ...from, ...change };
  return { plan, values: carried(values, from, plan) };
}
