// Lengths on the sky are in mas, with `dra` East and `ddec` North. Angles are in degrees, and position angles run
// from North through East.
import { isArray } from '../core/arrays.js';
import { refuse } from '../core/errors.js';
import { check, either, record, rule } from '../core/options.js';
import { type Binder, type Parameter, Parametric, parameter } from './parameters.js';

interface SpectrumParameters {
  /** The flux at `wavel0`, which is in metres and 1.65e-6 by default. */
  ratio: Parameter;
  wavel0?: Parameter;
}

/** A flux of ratio × (λ / wavel0)^index. */
export class PowerLaw extends Parametric<SpectrumParameters & { index?: Parameter }> {
  constructor(parameters: PowerLaw['parameters']) {
    super('PowerLaw', parameters, { ratio: parameter }, { index: parameter, wavel0: parameter });
  }
}

/** A flux with the shape of Planck's B_λ at a temperature in kelvin. */
export class BlackBody extends Parametric<SpectrumParameters & { temperature: Parameter }> {
  constructor(parameters: BlackBody['parameters']) {
    super('BlackBody', parameters, { ratio: parameter, temperature: parameter }, { wavel0: parameter });
  }
}

export type Flux = Parameter | PowerLaw | BlackBody;

/** A source's weight in its system, 1 by default, and its offset. */
export interface Placement {
  flux?: Flux;
  dra?: Parameter;
  ddec?: Parameter;
}

export abstract class Source<Parameters extends object = object> extends Parametric<Parameters> {}

export const sourceRule = rule('a source, such as new PointSource()', (value) => value instanceof Source);
export const fluxRule = either(
  parameter,
  rule('a spectrum', (value) => value instanceof PowerLaw || value instanceof BlackBody),
);
export const placementRules = { dra: parameter, ddec: parameter, flux: fluxRule };
const parameterList = rule(
  'an array of numbers, distributions or formulas',
  (value) => isArray(value) && Array.from(value).every(parameter.holds),
);

export class PointSource extends Source<Placement> {
  constructor(parameters: Placement = {}) {
    super('PointSource', parameters, {}, placementRules);
  }
}

/** Light that is resolved out on every baseline. */
export class Resolved extends Source<Pick<Placement, 'flux'>> {
  constructor(parameters: Resolved['parameters'] = {}) {
    super('Resolved', parameters, {}, { flux: fluxRule });
  }
}

export class UniformDisk extends Source<Placement & { diam: Parameter }> {
  constructor(parameters: UniformDisk['parameters']) {
    super('UniformDisk', parameters, { diam: parameter }, placementRules);
  }
}

/** A disk of brightness 1 − Σ uₙ (1 − μ)ⁿ, with n from 1. */
export class LimbDarkenedDisk extends Source<Placement & { diam: Parameter; u: Parameter | ArrayLike<Parameter> }> {
  constructor(parameters: LimbDarkenedDisk['parameters']) {
    super('LimbDarkenedDisk', parameters, { diam: parameter, u: either(parameter, parameterList) }, placementRules);
  }
}

export class GaussianDisk extends Source<Placement & { sigma: Parameter }> {
  constructor(parameters: GaussianDisk['parameters']) {
    super('GaussianDisk', parameters, { sigma: parameter }, placementRules);
  }
}

/** `fwhm` is along the major axis, at `pa`, and `ratio` is minor over major. */
export class EllipticalGaussian extends Source<Placement & { fwhm: Parameter; ratio?: Parameter; pa?: Parameter }> {
  constructor(parameters: EllipticalGaussian['parameters']) {
    super(
      'EllipticalGaussian',
      parameters,
      { fwhm: parameter },
      { ratio: parameter, pa: parameter, ...placementRules },
    );
  }
}

export interface RimParameters extends Placement {
  diam: Parameter;
  fwhm: Parameter;
  inc?: Parameter;
  pa?: Parameter;
  /** The brightness round the ring is 1 + Σ azAmps[m − 1] cos m(φ − azPas[m − 1]). */
  azAmps?: ArrayLike<Parameter>;
  azPas?: ArrayLike<Parameter>;
}

/** A thin ring, blurred in its own plane and then inclined. */
export class ModulatedGaussianRim extends Source<RimParameters> {
  constructor(parameters: RimParameters) {
    const optional = { inc: parameter, pa: parameter, azAmps: parameterList, azPas: parameterList, ...placementRules };
    super('ModulatedGaussianRim', parameters, { diam: parameter, fwhm: parameter }, optional);
  }
}

/** The primary is at the origin, and `flux` is the companion's over the primary's. */
export interface BinaryParameters {
  flux: Flux;
  /** The stars' shapes, such as `new UniformDisk({ diam })`. They are points by default. */
  primary?: Source;
  secondary?: Source;
}

const centred = rule(
  'a single shape with no flux or offset of its own',
  (value) =>
    value instanceof Source &&
    !(value instanceof System) &&
    Object.keys(placementRules).every((name) => !(name in value.parameters)),
);
export const starRules = { primary: centred, secondary: centred };

export class BinaryModelCartesian extends Source<BinaryParameters & { dra: Parameter; ddec: Parameter }> {
  constructor(parameters: BinaryModelCartesian['parameters']) {
    super('BinaryModelCartesian', parameters, placementRules, starRules);
  }
}

export class BinaryModelAngular extends Source<BinaryParameters & { sep: Parameter; pa: Parameter }> {
  constructor(parameters: BinaryModelAngular['parameters']) {
    super('BinaryModelAngular', parameters, { sep: parameter, pa: parameter, flux: fluxRule }, starRules);
  }
}

/** Sources weighted by their fluxes. A part's sites are named like `comp.flux`. */
export class System extends Source<Placement> {
  readonly parts: Readonly<Record<string, Source>>;

  /** `placement` is the system's own, when it is part of another. */
  constructor(parts: Readonly<Record<string, Source>>, placement: Placement = {}) {
    super('System', placement, {}, placementRules);
    check('System: the parts', parts, record);
    if (Object.keys(parts).length === 0) refuse('System needs at least one part');
    for (const [name, part] of Object.entries(parts)) check(`System: the part '${name}'`, part, sourceRule);
    this.parts = { ...parts };
  }

  /** @internal */
  override describe(binder: Binder, prefix: string): object {
    const parts = Object.entries(this.parts).map(([name, part]) => ({
      name,
      source: binder.bind(prefix + name, part),
    }));
    return { ...super.describe(binder, prefix), parts };
  }
}
