// What went wrong in a run, and what to do about it. The thresholds are those of Vehtari et al. (2021)
// and Betancourt (2016).
import { listed, type Warning } from '../core/errors.js';
import { type SummaryRow, summarise } from '../results/summary.js';
import type { Run } from './run.js';

const HIGHEST_RHAT = 1.01;
const LOWEST_ESS_PER_CHAIN = 100;
const LOWEST_EBFMI = 0.3;

interface Counts {
  transitions: number;
  saturated: number;
  maxTreeDepth: number;
}

/** Chains in which some run of draws, a fifth of the chain and at least 20 long, never moved. */
function stuckChains({ chains, nSamples, stats, trace, sites }: Run): number[] {
  const column = trace[sites.find((site) => site.free)?.name ?? ''] ?? stats.logProb;
  const value = (draw: number) => (column[draw] as number[])[0] ?? column[draw];
  return Array.from({ length: chains }, (_, chain) => chain).filter((chain) => {
    for (let draw = chain * nSamples + 1, still = 1; draw < (chain + 1) * nSamples; draw++) {
      still = stats.logProb[draw] === stats.logProb[draw - 1] && value(draw) === value(draw - 1) ? still + 1 : 1;
      if (still >= Math.max(20, nSamples / 5)) return true;
    }
    return false;
  });
}

/** The rows that fail a test, the worst first, as "name (value)". */
function failing(
  rows: SummaryRow[],
  badness: (row: SummaryRow) => number,
  limit: number,
  format: (badness: number) => string,
): string {
  const bad = rows.filter((row) => badness(row) > limit).sort((a, b) => badness(b) - badness(a));
  return listed(
    bad.map((row) => `${row.name} (${format(badness(row))})`),
    4,
  );
}

export function* runWarnings(run: Run, { transitions, saturated, maxTreeDepth }: Counts): Generator<void, Warning[]> {
  const { chains, nSamples, nDivergent } = run;
  const warnings: Warning[] = [];
  const warn = (code: string, message: string) => warnings.push({ code, message });

  if (nDivergent > 0) {
    const isCareful = run.adaptation.some((chain) => chain.targetAcceptance >= 0.95);
    const remedy = 'reparameterise: write a hierarchy non-centred, and give bounds as lower and upper.';
    warn(
      'divergences',
      `${nDivergent} of ${transitions} transitions diverged, so the draws may miss part of the posterior. ${isCareful ? 'A small step did not cure it, so' : 'Raise targetAcceptance to 0.95 or more, or'} ${remedy}`,
    );
  }
  if (saturated > transitions / 100) {
    warn(
      'max-tree-depth',
      `${saturated} of ${transitions} transitions stopped at maxTreeDepth ${maxTreeDepth}, which is slow but not wrong. Use a better mass matrix or a longer warm-up, or raise maxTreeDepth.`,
    );
  }
  const stuck = stuckChains(run);
  if (stuck.length > 0) {
    warn(
      'stuck-chain',
      `Chain ${listed(stuck.map(String))} stopped moving for many draws. Start elsewhere, lengthen the warm-up, or raise targetAcceptance.`,
    );
  }
  const lowest = Math.min(...run.ebfmi);
  if (lowest < LOWEST_EBFMI && nSamples >= 50) {
    warn(
      'low-ebfmi',
      `E-BFMI is ${lowest.toFixed(2)}, below ${LOWEST_EBFMI}, so the tails are explored slowly. Reparameterise funnels and heavy tails.`,
    );
  }

  // Derived sites may be constant or discrete, so they are judged only if no free site was kept.
  const free = run.sites.filter((site) => site.free);
  const rows = yield* summarise({ ...run, count: chains * nSamples }, free.length > 0 ? free : run.sites);
  const unmixed = failing(
    rows,
    (row) => row.rhat,
    HIGHEST_RHAT,
    (value) => value.toFixed(3),
  );
  if (unmixed) {
    warn(
      'high-rhat',
      `R-hat is above ${HIGHEST_RHAT} for ${unmixed}: the chains do not yet agree. Take more draws and a longer warm-up; if it stays high, look for several modes.`,
    );
  }
  const needed = LOWEST_ESS_PER_CHAIN * chains;
  const scarce = failing(
    rows,
    (row) => -(Math.min(row.essBulk, row.essTail) || 0),
    -needed,
    (value) => (-value).toFixed(0),
  );
  if (scarce) {
    warn(
      'low-ess',
      `The effective sample size is below ${needed} for ${scarce}, so estimates and their errors are rough. Take more draws.`,
    );
  }
  return warnings;
}
