// What a user should know before quoting an orbit.

import type { Warning } from '../../core/errors.js';
import { median } from '../../core/numbers.js';
import { POOR_SCALE } from '../errors.js';
import type { OrbitMode } from './fit.js';
import { defaultPeriods, type Problem } from './problem.js';
import { type Start, searchLimits } from './starts.js';

const figure = (value: number) => Number(value.toPrecision(3));

export function orbitWarnings(problem: Problem, [{ values, run }]: OrbitMode[]): Warning[] {
  const { series, seriesSites, priors, given } = problem;
  const best = values as Start;
  const warnings: Warning[] = [];
  const warn = (code: string, message: string) => warnings.push({ code, message });
  const { shortest } = searchLimits(problem);

  const worstScale = Math.max(...Object.keys(best).map((name) => (/^noise.*_scale$/.test(name) ? best[name] : 0)));
  if (worstScale > POOR_SCALE) {
    warn(
      'poor-fit',
      `The visibilities' residuals are up to ${figure(worstScale)} times their stated errors, which were scaled to match. Either the errors are understated, or the source is not two stars on this orbit.`,
    );
  }
  const isNoisy = series.some(
    ({ star, dRv }, i) =>
      best[seriesSites[i].jitter] > Math.max(POOR_SCALE * median(dRv), best[star === 'primary' ? 'K1' : 'K2'] / 4),
  );
  if (isNoisy || best.positionScale > POOR_SCALE) {
    warn(
      'poor-fit',
      `No orbit with a period from ${figure(shortest)} days up fits to within ${POOR_SCALE} times the stated errors, which were widened to match. Look at the residuals for wrong points, position angles that are out by 180° or a third body, or give the period another prior.`,
    );
  } else if ('positionScale' in best && !given.has('positionScale')) {
    warn(
      'errors-scaled',
      `The positions scatter ${figure(best.positionScale)} times more than their errors, so a scale for those was fitted. The prior positionScale: 1 takes them as stated.`,
    );
  }

  const periods = run.trace.period as number[];
  const usualLongest = defaultPeriods(problem)[1];
  if (!given.has('period') && periods.filter((period) => period > usualLongest / 2).length > 0.05 * periods.length) {
    warn(
      'period-unbounded',
      `The data do not bound the period from above, so its posterior ends where its prior does, at ${figure(usualLongest)} days.`,
    );
  }
  for (const name of ['K1', 'K2'].filter((name) => name in priors && !given.has(name))) {
    const amplitudes = run.trace[name] as number[];
    const typical = median(amplitudes);
    if (amplitudes.filter((amplitude) => amplitude < typical / 5).length > 0.02 * amplitudes.length)
      warn(
        'motion-undetected',
        `The velocities do not show ${name} clearly above 0, so it, and all that follows from it, depends on its prior.`,
      );
  }
  return warnings;
}
