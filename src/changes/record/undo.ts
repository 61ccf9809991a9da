/** Takes some authors' changes out of the files, and leaves the others'. */
import { sameLines } from "../authorship/lines.js";
import { afterUndo, fileLines, headLines, markOf, restsOn, sameAuthors, unionOf } from "../authorship/weave.js";
import type { ChangeFilter, FileContent, Rewrite, RewriteOptions } from "../model.js";
import type { Copy } from "./copy.js";
import { checkedOut } from "./head.js";
import { type Plan, rewrite } from "./rewrite.js";
import { contentOf, type PickedFile, pickedFiles } from "./shares.js";

/** How a file of Git LFS begins while its content is not fetched. */
const LFS_POINTER = "version https://git-lfs.";

export function undo(copy: Copy, picks: ChangeFilter, options: RewriteOptions & { paths?: string[] }): Rewrite {
  const plans: Plan[] = [];
  const conflicts: Rewrite["conflicts"] = [];
  for (const file of pickedFiles(copy, picks, options.paths)) {
    const { path, entry, weave: present } = file;
    const others = entry.tallies.filter((each) => !picks(each));
    const resting = others.filter((other) => restsOn(present, (stamp) => sameAuthors(stamp, other)).some(picks));
    if (resting.length > 0) {
      conflicts.push({ path, authors: unionOf(resting.map((each) => each.authors)) });
      continue;
    }
    const weave = afterUndo(present, picks);
    const lost = present.filter((line) => {
      const mark = markOf(line);
      return mark && picks(mark);
    });
    const authors = unionOf(entry.tallies.filter(picks).map((each) => each.authors));
    const lines = fileLines(weave);
    const isHead = sameLines(lines, headLines(weave));
    const content = (isHead && headContent(copy, file, lines)) || contentOf(copy, path, entry, lines);
    plans.push({ path, head: entry.head, present, weave, content, authors, lost });
  }
  return rewrite(copy, plans, conflicts, options);
}

/** Where the record has only the blob's lines, and not the form that they take in the working tree, git gives that. */
function headContent(
  copy: Copy,
  { path, entry: { head, file } }: PickedFile,
  lines: string[],
): FileContent | undefined {
  if (!head || (file && !lines[1]?.startsWith(LFS_POINTER))) return undefined;
  const content = checkedOut(copy, path, head, { timeout: undefined });
  return content && { mode: head.mode, content };
}
