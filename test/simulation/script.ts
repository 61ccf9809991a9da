/** A script is a list of steps that each stand alone, so that a failing one can be cut down. */

import { chance } from "../faults/chance.js";
import { MOVES } from "./moves.js";

export const AGENTS = 6;

export interface Step {
  /** An agent's place, or `AGENTS` for the person. */
  who: number;
  move: string;
  seed: number;
  /** The file to work on, where a script is written by hand. */
  path?: string;
  /** How many steps of others pass before the tool runs, and then before its end is reported. */
  delays?: [number, number];
  mishap?: "no hook before" | "no hook after" | "killed before the tool" | "killed after the tool";
  /** What follows the call. */
  ends?: "turn" | "session";
}

const DECK = Object.entries(MOVES).flatMap(([name, { weight }]) => Array<string>(weight).fill(name));
const MISHAPS = ["no hook before", "no hook after", "no hook after", "killed before the tool", "killed after the tool"];

export function scriptFor(seed: number, length: number): Step[] {
  const { below, oneIn, pick } = chance(seed);
  return Array.from({ length }, () => {
    const who = below(AGENTS + 1);
    const step: Step = {
      who,
      move: pick(DECK.filter((name) => (who < AGENTS ? MOVES[name].byPerson !== "only" : MOVES[name].byPerson))),
      seed: below(1e6),
    };
    if (who === AGENTS) return step;
    if (oneIn(4)) step.delays = [below(3), below(3)];
    if (oneIn(20)) step.mishap = pick(MISHAPS) as Step["mishap"];
    if (oneIn(2)) step.ends = oneIn(10) ? "session" : "turn";
    return step;
  });
}

/** Leaves out steps, and then their delays, mishaps and endings, for as long as the script still fails. */
export async function shrink(script: Step[], fails: (script: Step[]) => Promise<boolean>) {
  let best = script;
  const adopt = async (candidate: Step[]) => {
    if (await fails(candidate)) best = candidate;
    return best === candidate;
  };
  for (let size = best.length >> 1; size > 0; size >>= 1) {
    for (let end = best.length; end > 0; end -= size) await adopt(best.toSpliced(Math.max(0, end - size), size));
  }
  for (let at = best.length - 1; at >= 0; at--) {
    if (await adopt(best.toSpliced(at, 1))) continue;
    for (const key of ["delays", "mishap"] as const) {
      if (best[at][key]) await adopt(best.with(at, { ...best[at], [key]: undefined }));
    }
  }
  return best;
}
