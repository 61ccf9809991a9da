/** Upstream may have an author's lines in another layout, as when a formatter ran on one side after they went to a branch. */
import { diffParts } from "../merge.js";
import { type Rebased, rebase } from "../rebase.js";
import { fileLines, headLines, sameAuthors, type Weave } from "../weave.js";
import { compareLayout } from "./groups.js";
import type { Language } from "./languages.js";

/** Gives those lines upstream's layout, so that they drop out. `undefined` unless all of them do. */
export function rebaseInUpstreamLayout(weave: Weave, upstream: string[], language: Language): Rebased | undefined {
  const file = fileLines(weave);
  const positions = weave.flatMap(({ removed }, index) => (removed ? [] : index));
  const isNew = new Uint8Array(upstream.length);
  for (const { newStart, newEnd } of diffParts(headLines(weave), upstream)) isNew.fill(1, newStart, newEnd);
  const pieces: Weave[] = [];
  let next = 0;
  for (const { oldStart, oldEnd, newStart, newEnd } of compareLayout(file, upstream, language).groups) {
    const [start = 0, last = 0] = [positions[oldStart], positions[oldEnd - 1]];
    const lines = weave.slice(start, last + 1);
    const added = lines[0]?.added;
    if (isNew.subarray(newStart, newEnd).includes(0)) continue;
    if (lines.some((line) => line.removed || !sameAuthors(line.added, added))) continue;
    pieces.push(
      weave.slice(next, start),
      upstream.slice(newStart, newEnd).map((text) => ({ text, added })),
    );
    next = last + 1;
  }
  if (pieces.length === 0) return undefined;
  const rebased = rebase([...pieces, weave.slice(next)].flat(), upstream, "conflict");
  const known = new Set(file);
  return rebased.weave?.every(({ text, added, removed }) => !added || removed || known.has(text)) ? rebased : undefined;
}
