/**
 * `--signoff`, `--trailer` and `--author` have rules that no plumbing command offers. So `git commit` itself applies
 * them, on an empty index and with no hooks, and is stopped by an editor that fails.
 */
import fs from "node:fs";
import { join } from "node:path";
import { gitFailure, runGit } from "../../git/run.js";
import { readText } from "../../workspace/stat.js";
import type { CommitOptions } from "../api.js";
import type { CommitContext } from "./context.js";

const EDITOR = 'f() { cp "$1" "$KIWI_DRAFT/draft" && git var GIT_AUTHOR_IDENT >"$KIWI_DRAFT/author"; return 1; }; f';

export interface Draft {
  message: Buffer;
  /** As `git var GIT_AUTHOR_IDENT` prints it. Absent if git was not asked. */
  author?: string;
}

/** `namedHooks` are those in git's settings, which `core.hooksPath` does not turn off. */
export function draftOf(context: CommitContext, message: Buffer, options: CommitOptions, namedHooks: string[]): Draft {
  const { signoff, trailers = [], author } = options;
  const flags = [
    ...(signoff ? ["--signoff"] : []),
    ...trailers.map((trailer) => `--trailer=${trailer}`),
    ...(author === undefined ? [] : [`--author=${author}`]),
  ];
  if (flags.length === 0) return { message };
  const folder = fs.mkdtempSync(join(context.scratch, "draft-"));
  const settings = [`core.hooksPath=${folder}`, ...namedHooks.map((name) => `hook.${name}.enabled=false`)];
  const args = [
    ...settings.flatMap((setting) => ["-c", setting]),
    ...["commit", "--allow-empty", "--edit", "--no-status", "--cleanup=verbatim", "--file=-", ...flags],
  ];
  const extraEnv = { GIT_EDITOR: EDITOR, GIT_INDEX_FILE: join(folder, "index"), KIWI_DRAFT: folder };
  const result = runGit(context.top, args, { ...context.options, extraEnv, input: message });
  const ident = readText(join(folder, "author"));
  if (!ident) throw gitFailure(args, result);
  return { message: fs.readFileSync(join(folder, "draft")), author: ident };
}
