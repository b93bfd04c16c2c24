// What a user should know before quoting a binary's posterior.
import type { Warning } from '../../core/errors.js';
import type { Modes } from '../../sampling/modes.js';
import { SCALES } from './model.js';
import type { Findings } from './search.js';

/** The long axis of a position's covariance, if it is far longer than the short one and than the finest fringe allows. */
export function ridgeOf(covariance: Float64Array, fringe: number): { angle: number; length: number } | undefined {
  const [east, mixed, north] = [covariance[0], covariance[1], covariance[4]];
  const spread = Math.hypot((east - north) / 2, mixed);
  const [length, width] = [spread, -spread].map((part) => Math.sqrt(Math.max(0, (east + north) / 2 + part)));
  const isRidge = length > 10 * width && length > fringe / 10;
  // Engines differ in the last bit of atan2, which would change every draw.
  return isRidge ? { angle: Math.fround(Math.atan2(2 * mixed, north - east) / 2), length } : undefined;
}

/** Errors that are out by more than this mean that the model, or the calibration, is wrong. */
const POOR_SCALE = 5;
const CORRELATED_WIDENING = 2;

export function posteriorWarnings(found: Findings, { modes, warnings: sampling }: Modes): Warning[] {
  const warnings: Warning[] = [];
  const warn = (code: string, message: string) => warnings.push({ code, message });
  const scale = Math.max(...SCALES.map((name) => (modes[0].fit.values[name] as number | undefined) ?? 0));
  if (scale > POOR_SCALE) {
    warn(
      'poor-fit',
      `The residuals are ${Number(scale.toPrecision(2))} times the stated errors, which were scaled to match. Either the errors are understated, or the source is not one or two stars.`,
    );
  }
  // The draws then follow the prior, and their own warnings, which stay in the run, would only distract.
  if (!found.detected) {
    warn(
      'not-detected',
      `No companion is detected: the best has ${found.significance.toFixed(1)}σ and ln B = ${found.logBayesFactor.toFixed(1)}, where 3σ and 5 are needed. Do not quote its position or flux; use contrastLimits.`,
    );
    return warnings;
  }
  const ridge = ridgeOf(found.starts[0].covariance, found.fringe);
  if (ridge) {
    const pa = Math.round((ridge.angle * 180) / Math.PI + 180) % 180;
    warn(
      'ridge',
      `The position is a ridge along position angle ${pa}°, not a point: the baselines are nearly parallel, and fix only the offset across it. Add data with other baselines.`,
    );
  }
  const area = ({ covariance: c }: Findings['peaks'][number]) => Math.sqrt(c[0] * c[4] - c[1] ** 2);
  const widening = Math.sqrt(area(found.peaks[0]) / area(found.starts[0]));
  if (widening > CORRELATED_WIDENING) {
    warn(
      'correlated-errors',
      `The posterior takes channels to be independent, but their residuals are correlated, so the position is about ${widening.toPrecision(2)} times less certain than it says. The errors in candidates allow for that.`,
    );
  }
  return [...warnings, ...sampling];
}
