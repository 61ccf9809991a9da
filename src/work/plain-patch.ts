/**
 * A patch made in memory, for a sandbox in which git has nowhere to put objects. It is of the files as they lie in the
 * working tree, shows a rename as a removal and an addition, and has no content for binary files.
 */
import { quotePath } from "../core/quoting.js";
import { gitBytes } from "../git/run.js";
import type { FileContent, FileStep, Share } from "../record/shares.js";
import type { GitContext } from "./share-tree.js";
import { unifiedHunks } from "./text-diff.js";

export function plainPatch({ top, options }: GitContext, shares: Share[]): Buffer {
  return Buffer.concat(
    shares.flatMap(({ path, head, after }) => {
      const how = head?.mode === "120000" ? ["blob"] : ["--filters", `--path=${path}`];
      const before = head && { mode: head.mode, content: gitBytes(top, ["cat-file", ...how, head.blob], options) };
      return stepPatch({ path, before, after });
    }),
  );
}

export function stepPatch({ path, before, after }: FileStep): Buffer[] {
  const changesType = before && after && (before.mode === "120000") !== (after.mode === "120000");
  return changesType ? [filePatch(path, before), filePatch(path, undefined, after)] : [filePatch(path, before, after)];
}

function filePatch(path: string, before?: FileContent, after?: FileContent): Buffer {
  const [a, b] = ["a", "b"].map((side) => (/[\s"\\]/.test(path) ? quotePath : String)(`${side}/${path}`));
  const [from, to] = [before ? a : "/dev/null", after ? b : "/dev/null"];
  const [old = "", text = ""] = [before, after].map((file) => file?.content.toString("latin1"));
  const header = [`diff --git ${a} ${b}`];
  if (!before || !after) header.push(before ? `deleted file mode ${before.mode}` : `new file mode ${after?.mode}`);
  else if (before.mode !== after.mode) header.push(`old mode ${before.mode}`, `new mode ${after.mode}`);
  const isBinary = old.includes("\0") || text.includes("\0");
  if (old !== text) header.push(isBinary ? `Binary files ${from} and ${to} differ` : `--- ${from}\n+++ ${to}`);
  const body = isBinary ? "" : unifiedHunks(old, text);
  return Buffer.concat([Buffer.from(`${header.join("\n")}\n`), Buffer.from(body, "latin1")]);
}
