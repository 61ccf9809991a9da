import fs from "node:fs";
import { dirname } from "node:path";
import { codeOf, messageOf } from "../core/errors.js";
import { Owner } from "../owner.js";
import { realPath, statOf } from "../workspace/stat.js";
import type { Patch } from "./patch.js";
import { owns, type Project, shown } from "./project.js";
import { Receipt } from "./receipt.js";

const BOM = "\ufeff";

export interface FileAction {
  action: "created" | "updated" | "unchanged" | "restored" | "deleted" | "moved";
  file: string;
  purpose: string;
}

export interface Problem {
  file: string;
  cause: string;
}

/** The only code of `kiwi init` that writes. A file that it cannot handle is left as it is, and reported. */
export class Editor {
  readonly changes: FileAction[] = [];
  readonly problems: Problem[] = [];
  readonly #project: Project;
  readonly #receipt: Receipt;

  constructor(project: Project) {
    this.#project = project;
    this.#receipt = new Receipt(project);
  }

  apply(patch: Patch): void {
    this.tryOn(patch.file, () => {
      const file = this.#realPathOf(patch.file);
      const current = readExactly(file);
      const next = pastBom(current ?? "", patch.add);
      if (next === current) return this.#note("unchanged", patch);
      const original = current === null ? null : this.#withoutKiwi(file, current, patch);
      this.#write(file, next, patch);
      this.#receipt.remember(file, original, next);
      this.#note(current === null ? "created" : "updated", patch);
    });
  }

  revert(patch: Patch): void {
    this.tryOn(patch.file, () => {
      const file = realPath(patch.file);
      // A file in which kiwi has no part is of no concern, whatever state it is in.
      const hasPart = statOf(file)?.isFile() && (this.#receipt.has(file) || fs.readFileSync(file).includes("kiwi"));
      if (!hasPart) return this.#receipt.forget(file);
      const current = readExactly(this.#realPathOf(file)) ?? "";
      const original = this.#withoutKiwi(file, current, patch);
      if (original === null) fs.rmSync(file);
      else if (original !== current) this.#write(file, original, patch);
      this.#receipt.forget(file);
      if (original !== current) this.#note(original === null ? "deleted" : "restored", patch);
    });
  }

  /** Moves a file, or a link itself, to a name that is free. */
  move(from: string, to: string): void {
    for (const path of [from, to]) this.#realPathOf(dirname(path));
    if (statOf(to, { follow: false })) throw new Error(`${shown(this.#project, to)} is in the way`);
    this.#makeFolder(dirname(to));
    fs.renameSync(from, to);
    // The receipt removes the folder if the move has left it empty.
    this.#receipt.rememberFolder(dirname(from));
    this.#note("moved", { file: from, purpose: `to ${shown(this.#project, to)}` });
  }

  /** Runs work on one file, and keeps its failure for the report. */
  tryOn(file: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      this.problems.push({ file: shown(this.#project, file), cause: causeOf(error) });
    }
  }

  finish(): void {
    this.tryOn(this.#receipt.file, () => this.#receipt.save());
  }

  /** `null` if there would be no file. */
  #withoutKiwi(file: string, current: string, patch: Patch): string | null {
    const recorded = this.#receipt.originalOf(file, current);
    if (recorded !== undefined) return recorded;
    const stripped = pastBom(current, patch.strip);
    return stripped !== current && /^\s*(\{\})?\s*$/.test(stripped) ? null : stripped;
  }

  #realPathOf(path: string): string {
    if (!owns(this.#project, path)) throw new Error(`it leads outside the repository, to ${realPath(path)}`);
    return realPath(path);
  }

  /** By renaming, so that an agent which watches its settings never reads half of them. */
  #write(file: string, text: string, { isExecutable }: Patch): void {
    this.#makeFolder(dirname(file));
    const mode = statOf(file)?.mode;
    new Owner(this.#project.root).writeFile(file, text, { mode: mode ?? (isExecutable ? 0o777 : 0o666) });
    if (mode !== undefined) fs.chmodSync(file, mode);
  }

  #makeFolder(folder: string): void {
    new Owner(this.#project.root).makeFolders(folder, (made) => this.#receipt.rememberFolder(made));
  }

  #note(action: FileAction["action"], { file, purpose }: Pick<Patch, "file" | "purpose">): void {
    this.changes.push({ action, file: shown(this.#project, file), purpose });
  }
}

function causeOf(error: unknown): string {
  const code = codeOf(error);
  if (code === "EROFS") return "it is on a read-only file system, as in an agent's sandbox. Use a terminal of your own";
  return code === "EACCES" || code === "EPERM" ? `you have no permission to change it (${code})` : messageOf(error);
}

/** Text that gives the same bytes when it is written back, or `null` if there is no file. */
function readExactly(file: string): string | null {
  const stats = statOf(file);
  if (!stats) return null;
  if (!stats.isFile()) throw new Error("it is not a file");
  return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(fs.readFileSync(file));
}

function pastBom(text: string, edit: (text: string) => string): string {
  return text.startsWith(BOM) ? BOM + edit(text.slice(1)) : edit(text);
}
