/** What a run counts. A run in which little happens proves little, and so does one in which much is excused. */

/** For each 1,000 steps. */
interface Limits {
  floor?: number;
  ceiling?: number;
}

const LIMITS = {
  steps: {},
  calls: {},
  lines: {},
  refusals: { floor: 40 },
  guardRefusals: {},
  commits: {},
  mixedCommits: {},
  kiwiCommits: { floor: 25 },
  /** Those that hold an author's earlier form of a line that another agent has reworded. */
  commitsOfEarlierForms: { ceiling: 4 },
  /** These three are only in the scripts of `shipping.ts`. */
  branchCommits: {},
  pulls: {},
  tries: {},
  undos: { floor: 7 },
  restores: { floor: 3 },
  lossNotices: { floor: 15 },
  offersTaken: {},
  entriesRestored: { floor: 2 },
  entriesShown: { ceiling: 15 },
  stopsAsUncertain: { ceiling: 15 },
  stopsAsInseparable: { ceiling: 25 },
  stopsAsBusy: { ceiling: 3 },
  restoresThatDoNotMerge: { ceiling: 3 },
  restoresOfNothing: { ceiling: 2 },
  linesMistaken: { ceiling: 2 },
  destroyed: {},
  restored: {},
  restoredByVersion: { ceiling: 20 },
  restoredUntold: { ceiling: 4 },
  lostUnseen: { ceiling: 2 },
  lost: {},
} satisfies Record<string, Limits>;

export type Count = keyof typeof LIMITS;
export type Counts = Record<Count, number>;

const NAMES = Object.keys(LIMITS) as Count[];

export function sumOf(runs: Counts[] = []) {
  return Object.fromEntries(NAMES.map((name) => [name, runs.reduce((sum, run) => sum + run[name], 0)])) as Counts;
}

/** A short run may stray further by chance. However short it is, all that has a floor must happen. */
export function brokenLimits(counts: Counts): string[] {
  return NAMES.flatMap((name) => {
    const { floor = 0, ceiling = Number.POSITIVE_INFINITY }: Limits = LIMITS[name];
    const [least, usual] = [floor, ceiling].map((rate) => (rate * counts.steps) / 1000);
    if (counts[name] < least) return `too few ${name}: ${counts[name]} in ${counts.steps} steps`;
    return counts[name] > usual + 4 * Math.sqrt(usual)
      ? `too many ${name}: ${counts[name]} in ${counts.steps} steps`
      : [];
  });
}
