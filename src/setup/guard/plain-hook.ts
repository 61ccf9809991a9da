/** A shell script gets one more line. Any other hook moves aside for a script that runs the guard and then the hook. */
import fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { pathFrom, readText, statOf } from "../../workspace/stat.js";
import type { Editor } from "../editor.js";
import type { Patch } from "../patch.js";
import type { Project } from "../project.js";
import { GUARD, SHEBANG, scriptEdit } from "./line.js";

const SHELL_SCRIPT = /^#!.*[/ ](sh|bash|dash|ash|ksh|zsh)\s/;
/** One program can serve as several hooks, and tell from its own name which one it is. */
const READS_OWN_NAME = /basename|\$\{0##|\.(name|stem)\b/i;

export function addPlainHook(editor: Editor, project: Project, hook: string): void {
  const patch = plainPatch(project, hook);
  if (takesALine(hook)) editor.apply(patch);
  else editor.tryOn(hook, () => putInFront(editor, patch, hook));
}

function putInFront(editor: Editor, patch: Patch, hook: string): void {
  const text = readText(hook) ?? "";
  if (GUARD.test(text) && isExecutable(hook)) return;
  const [beside, underSameName] = pathsAside(hook);
  const aside = READS_OWN_NAME.test(text) ? underSameName : beside;
  if (!leadsToSameFile(hook, aside)) throw new Error("it is a link that depends on both its name and its folder");
  editor.move(hook, aside);
  editor.apply({ ...patch, add: () => patch.add(scriptCalling(hook, aside)) });
}

export function removePlainHook(editor: Editor, project: Project, hook: string): void {
  const patch = plainPatch(project, hook);
  if (statOf(hook, { follow: false })?.isSymbolicLink()) return;
  const aside = pathsAside(hook).find((path) => statOf(path, { follow: false }));
  const strip = (text: string): string =>
    aside && patch.strip(text) === scriptCalling(hook, aside) ? "" : patch.strip(text);
  editor.revert({ ...patch, strip });
  if (aside && !statOf(hook)) editor.tryOn(aside, () => editor.move(aside, hook));
}

export function isExecutable(file: string): boolean {
  return process.platform === "win32" || ((statOf(file)?.mode ?? 0) & 0o100) !== 0;
}

function plainPatch(project: Project, file: string): Patch {
  return { file, purpose: "commit guard", isExecutable: true, ...scriptEdit(project) };
}

/** A link may lead to a script that serves other hooks too, and a script that git skips must stay skipped. */
function takesALine(hook: string): boolean {
  const stats = statOf(hook, { follow: false });
  if (!stats) return true;
  const text = readText(hook) ?? "";
  return stats.isFile() && isExecutable(hook) && SHELL_SCRIPT.test(text) && !text.includes("\ufffd");
}

/** `hooks/NAME-before-kiwi`, in the same folder; and `hooks-before-kiwi/NAME`, for a hook that reads its own name. */
function pathsAside(hook: string): [string, string] {
  // The tool pre-commit may have renamed the script that calls it.
  const named = hook.replace(/\.legacy$/, "");
  return [`${named}-before-kiwi`, join(`${dirname(hook)}-before-kiwi`, basename(named))];
}

function leadsToSameFile(from: string, to: string): boolean {
  if (!fs.lstatSync(from).isSymbolicLink()) return true;
  const target = fs.readlinkSync(from);
  return resolve(dirname(from), target) === resolve(dirname(to), target);
}

function scriptCalling(hook: string, aside: string): string {
  const way = pathFrom(dirname(hook), aside).replace(/["$`\\]/g, "\\$&");
  return `${SHEBANG}hook="$(dirname "$0")/${way}"\nif [ -x "$hook" ]; then exec "$hook" "$@"; fi\n`;
}
