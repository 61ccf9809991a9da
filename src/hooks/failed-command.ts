/** Tells an agent when a command of its own may have failed over another agent's unfinished work. */
import { resolve } from "node:path";
import { isAtOrBelow, OUTSIDE } from "../core/actors.js";
import { sanitize, some } from "../core/quoting.js";
import { repositoryAround } from "../git/repository.js";
import { realPath } from "../workspace/stat.js";
import type { Action } from "./events.js";
import type { Hook } from "./hook.js";

type After = Extract<Action, { kind: "after" }>;

/** For where the exit status is not known: an agent does not report it, or a pipe hides it. */
const SIGNS_OF_FAILURE =
  /^[ \t]*(?:--- )?(?:FAIL|FAILED|Traceback|panic:|not ok)\b|Error:|\berror(?: TS\d+|\[\w+\])?:|\.go:\d+:\d+: |\b[1-9]\d* failed\b|[Ee]xit [Cc]ode:? [1-9]/m;
/** Their errors name files for other reasons. */
const ABOUT_CHANGES = /\bkiwi (?:try|commit|undo|restore|pull|claim|run|mv)\b|^\s*git\b/;
const LONGEST_READ = 100_000;

export function explainFailure(hook: Hook, { tool, output = "", failed }: After): void {
  if (tool.kind !== "shell" || output === "" || ABOUT_CHANGES.test(tool.command)) return;
  const text =
    output.length > LONGEST_READ ? output.slice(0, LONGEST_READ / 2) + output.slice(-LONGEST_READ / 2) : output;
  const isStatusKnown = failed !== undefined && !/[|;\n]/.test(tool.command);
  if (!failed && (isStatusKnown || !SIGNS_OF_FAILURE.test(text))) return;
  const { actor, cwd } = hook.call;
  const copy = repositoryAround(realPath(resolve(cwd, tool.folder ?? "")));
  if (!copy) return;
  const situation = hook.situationIn(copy);
  const isOwn = (author: string): boolean => isAtOrBelow(author, actor) || isAtOrBelow(actor, author);
  const isNamed = namesIn(text, copy.top);
  const found = hook
    .inRecord(copy, (record) => record.changes())
    .filter(({ path, authors }) => isNamed(path) && !authors.some((author) => isOwn(situation.heirOf(author))))
    .flatMap(({ path, authors }) =>
      authors.flatMap((author) => (author === OUTSIDE ? [] : `${sanitize(path)} (${sanitize(author)})`)),
    )
    .filter((file) => hook.isNews(copy, "failure", file));
  if (found.length === 0) return;
  hook.say(
    `kiwi: that output names files with another's uncommitted lines: ${some(found)}. The failure may be theirs, so do not fix it there. To run on HEAD plus only your changes: \`kiwi try -- COMMAND\``,
  );
}

/** Tools name a file from the top, from a package's folder, or in full. So any end of its path counts. */
function namesIn(output: string, top: string): (path: string) => boolean {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: colours
  const text = output.replace(/\x1b\[[\d;]*m/g, "").replaceAll("\\", "/");
  const root = `${top.replaceAll("\\", "/")}/`;
  const words = text.replaceAll(root, " /").split(/[\s"'`:,()<>]+/);
  const names = new Set(words.map((word) => word.replace(/^(?:\.\.?\/)+|\.$/g, "")));
  return (path) => {
    if (/[\s(),]/.test(path)) return text.includes(path);
    const parts = path.split("/");
    // A name with no extension, such as `test`, is also an ordinary word.
    const ends = parts.map((_, at) => parts.slice(at).join("/")).filter((end) => /[./]/.test(end));
    return names.has(`/${path}`) || ends.some((end) => names.has(end));
  };
}
