// What a user should know before quoting a search, or a binary's posterior.

import type { Warning } from '../../core/errors.js';
import { least, most, portable } from '../../core/numbers.js';
import type { Modes } from '../../sampling/modes.js';
import { POOR_SCALE } from '../errors.js';
import type { Findings } from './search.js';

/** The long axis of a position's covariance, if it is far longer than the short one and than the finest fringe allows. */
export function ridgeOf(covariance: Float64Array, fringe: number): { angle: number; length: number } | undefined {
  const [east, mixed, north] = [covariance[0], covariance[1], covariance[4]];
  const spread = Math.hypot((east - north) / 2, mixed);
  const [length, width] = [spread, -spread].map((part) => Math.sqrt(Math.max(0, (east + north) / 2 + part)));
  const isRidge = length > 10 * width && length > fringe / 10;
  return isRidge ? { angle: portable(Math.atan2(2 * mixed, north - east) / 2), length } : undefined;
}

const LONGEST_EPOCH_DAYS = 3;

export function fieldWarnings(found: Findings, mjd?: Float64Array): Warning[] {
  const {
    detected,
    peaks: [best],
    maxSep,
    fringe,
  } = found;
  const warnings: Warning[] = [];
  const days = mjd ? most(mjd) - least(mjd) : 0;
  if (days > LONGEST_EPOCH_DAYS) {
    warnings.push({
      code: 'several-epochs',
      message: `The data span ${Math.round(days)} days, and a companion is taken to stand still. If it may have moved, fit each part of splitByEpoch, or use fitOrbit.`,
    });
  }
  const scale = most(found.starts[0].scales);
  if (scale > POOR_SCALE) {
    warnings.push({
      code: 'poor-fit',
      message: `The residuals are ${Number(scale.toPrecision(2))} times the stated errors, which were scaled to match. The errors are understated, the data are not calibrated, or the source is not one or two stars; in the last two cases a detection means nothing.`,
    });
  }
  if (detected && Math.hypot(best.dra, best.ddec) > maxSep - Math.min(fringe, maxSep) / 20) {
    warnings.push({
      code: 'edge-of-field',
      message: `The best position is at the edge of the field, ${maxSep.toPrecision(3)} mas from the star. Raise maxSep.`,
    });
  }
  return warnings;
}

const CORRELATED_WIDENING = 2;

export function posteriorWarnings(found: Findings, { warnings: sampling }: Modes): Warning[] {
  const warnings: Warning[] = [];
  const warn = (code: string, message: string) => warnings.push({ code, message });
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
