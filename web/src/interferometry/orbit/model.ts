// The model that fitOrbit samples.
import { mapValues } from '../../core/arrays.js';
import { Distribution, Uniform } from '../../model/distributions.js';
import { Model } from '../../model/model.js';
import type { OIArrays } from '../data.js';
import { Binder, type Parameter } from '../parameters.js';
import { sceneModel } from '../scene.js';
import { UniformDisk } from '../sources.js';
import { bindBounded, bindElements, boundsFor, type Chart } from './elements.js';
import { velocityTable } from './measurements.js';
import { KeplerOrbit, OrbitalBinary, type OrbitParameters } from './orbit.js';
import type { Problem } from './problem.js';

/** The period at 1 au from a solar mass in days, and 1 au/day in km/s (IAU 2012 B2 and 2015 B3). */
export const SOLAR_YEAR = (2 * Math.PI * 149_597_870_700 * Math.sqrt(149_597_870_700 / 1.3271244e20)) / 86_400;
export const AU_PER_DAY = 149_597_870.7 / 86_400;

const ELEMENTS = ['period', 'ecc', 'a_mas', 'inc', 'omega', 'Omega', 'meanAnomaly', 't_peri'];

export interface Layout {
  /** Without one, each element has its own coordinate. */
  chart?: Chart;
  /** `t_peri` is the periastron for which the mean anomaly is within half a turn of this. */
  phaseCentre: number;
}

/** Whether the elements that are free are ones that a chart can hold. */
export function allowsChart({ priors }: Problem): boolean {
  const isFree = (name: string) => priors[name] instanceof Distribution;
  const isCircular = priors.ecc === 0 && priors.omega === 0;
  const onSky = 'a_mas' in priors ? ['a_mas', 'inc', 'Omega'].every(isFree) : !isCircular;
  return onSky && isFree('meanAnomaly') && (isCircular || ['ecc', 'omega'].every(isFree));
}

/** Fixed parameters are recorded too, so that any draw describes the whole system. */
function addSite(model: Model, name: string, prior: Distribution | number): void {
  if (typeof prior === 'number') model.deterministic(name, prior);
  else if (name.startsWith('gamma')) model.addVariable(name, prior);
  else bindBounded(new Binder('fitOrbit', model), name, prior);
}

function addElements(
  model: Model,
  { priors, tRef }: Problem,
  { chart, phaseCentre }: Layout,
): Record<string, Parameter> {
  const elements = Object.fromEntries(ELEMENTS.filter((name) => name in priors).map((name) => [name, priors[name]]));
  bindElements(new Binder('fitOrbit', model), '', elements as unknown as OrbitParameters, chart);
  for (const [name, prior] of Object.entries(elements)) if (typeof prior === 'number') addSite(model, name, prior);
  if ('meanAnomaly' in elements) {
    const turn = `radians(meanAnomaly - (${phaseCentre}))`;
    model.deterministic(
      't_peri',
      `${tRef} - period * (${phaseCentre} + degrees(atan2(sin(${turn}), cos(${turn})))) / 360`,
    );
  }
  return { ...mapValues(elements, (_, name) => name), tRef };
}

/** Adds whichever of the amplitudes, the parallax and the masses the free ones imply. */
function addScales(model: Model, { priors, series, derivedPriors }: Problem): void {
  const has = (name: string) => model.sites.some((site) => site.name === name);
  const derive = (name: string, formula: string, ...needs: string[]) => {
    if (!has(name) && needs.every(has)) model.deterministic(name, formula);
  };
  for (const name of ['K1', 'K2', 'parallax', 'massRatio']) if (name in priors) addSite(model, name, priors[name]);
  if (series.length > 0) {
    // (K1 + K2) × parallax.
    const speed = `${2 * Math.PI * AU_PER_DAY} * a_mas * sin(radians(inc)) / (period * sqrt(1 - ecc^2))`;
    derive('K1', `${speed} / parallax * massRatio / (1 + massRatio)`, 'massRatio');
    if (has('parallax') && !has('massRatio'))
      model.add({
        kind: 'derivedPrior',
        name: 'positive mass',
        value: `K1 * parallax / (${speed})`,
        distribution: new Uniform(0, 1).description,
      });
    derive('K2', `${speed} / parallax - K1`, 'parallax');
    derive('parallax', `${speed} / (K1 + K2)`, 'a_mas', 'K1', 'K2');
    derive('massRatio', 'K1 / K2', 'K1', 'K2');
  }
  derive('a_au', 'a_mas / parallax', 'parallax');
  derive('massTotal', `a_au^3 * (${SOLAR_YEAR} / period)^2`, 'a_au');
  derive('mass1', 'massTotal / (1 + massRatio)', 'massTotal', 'massRatio');
  derive('mass2', 'mass1 * massRatio', 'mass1');
  for (const [name, prior] of Object.entries(derivedPriors)) {
    model.add({
      kind: 'derivedPrior',
      name: `prior of ${name}`,
      value: name,
      distribution: prior.description,
      ...boundsFor(prior),
      replacesLogUniform: true,
    });
  }
}

function addVisibilities(
  model: Model,
  { priors, isList, errors }: Problem,
  parts: OIArrays[][],
  orbit: KeplerOrbit,
): void {
  addSite(model, 'flux', priors.flux);
  const [primary, secondary] = ['primary.diam', 'secondary.diam'].map((name) => {
    if (priors[name] === 0) return undefined;
    addSite(model, name, priors[name]);
    return new UniformDisk({ diam: name });
  });
  const noise = parts.flatMap((own, i) => {
    const [vis_scale, phi_scale] = ['vis', 'phi'].map((block) => {
      const name = `noise${isList ? `[${i}]` : ''}.${block}_scale`;
      if (!(name in priors)) return undefined;
      addSite(model, name, priors[name]);
      return `\`${name}\``;
    });
    return own.map(() => ({ vis_scale, phi_scale }));
  });
  const source = new OrbitalBinary({ orbit, flux: 'flux', primary, secondary });
  const isOne = !isList && noise.length === 1;
  sceneModel(source, isOne ? parts[0][0] : parts.flat(), { ...errors, model, noise: isOne ? noise[0] : noise });
}

export function orbitModel(problem: Problem, layout: Layout): Model {
  const { priors, positions, series, seriesSites, sightings } = problem;
  const model = new Model();
  const orbit = addElements(model, problem, layout);
  addScales(model, problem);
  if (positions) {
    const scale =
      priors.positionScale === 1
        ? 1
        : bindBounded(new Binder('fitOrbit', model), 'positionScale', priors.positionScale);
    model.add({ kind: 'positions', name: 'positions', orbit, table: positions, scale });
  }
  if (series.length > 0) {
    const [gamma, jitter] = (['gamma', 'jitter'] as const).map((kind) => {
      const names = seriesSites.map((sites) => sites[kind]);
      for (const name of new Set(names)) addSite(model, name, priors[name]);
      return names.map((name) => `\`${name}\``);
    });
    model.add({
      kind: 'velocities',
      name: 'velocities',
      orbit,
      table: velocityTable(series),
      K1: 'K1',
      K2: 'K2',
      gamma,
      jitter,
    });
  }
  if (sightings) addVisibilities(model, problem, sightings.parts, new KeplerOrbit(orbit as unknown as OrbitParameters));
  return model;
}
