/**
 * The only code of the record that changes the working tree, for `undo`, `restore` and `pull`. A file is never replaced unless
 * what it held is safely kept, and is never seen half written.
 *
 * 1. Check that each file is as the plan found it, keep its version on the disk, and save the record.
 * 2. Write all the new contents in the lock's folder. Up to here, a failure leaves every file as it was.
 * 3. Rename each into place, and enter it in the record. That fails if the lock was lost meanwhile.
 */

import fs from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../attempt.js";
import { sameLines } from "../authorship/lines.js";
import { encodeMarks, fileLines, type Line, markOf, tally, unionOf, type Weave } from "../authorship/weave.js";
import { applyWrite } from "../authorship/write.js";
import { OUTSIDE } from "../core/actors.js";
import { codeOf, KiwiError, messageOf } from "../core/errors.js";
import { blobId, sameEntry } from "../git/objects.js";
import { Owner } from "../owner.js";
import type { RewrittenFile } from "../work/api.js";
import { statOf } from "../workspace/stat.js";
import { enter, obstacleToKeeping } from "./keep.js";
import { type Loss, lossesOf, noteLosses, versionId } from "./losses.js";
import type { OpenRecord } from "./open-record.js";
import type { FileContent } from "./shares.js";
import type { TreeEntry } from "./storage/state.js";
import { accessFor, readFile, signatureOf, statFile, type WorkingFile } from "./working-file.js";

export interface RewriteOptions {
  /** Who asks. */
  actor: string;
  /** Only work out what would happen. */
  dryRun?: boolean;
}

/** What `undo` or `restore` did. If there is any conflict, no file was changed and `files` is empty. */
export interface Rewrite {
  files: RewrittenFile[];
  /** `authors`: whose lines are in the way. `version`: the one to ask for by id, when restoring. */
  conflicts: { path: string; authors: string[]; version?: string }[];
}

/** What is to become of one file. */
export interface Plan {
  path: string;
  head?: TreeEntry;
  /** The weave that the file has, and the one that it will have. */
  present: Weave;
  weave: Weave;
  /** Absent to delete it. */
  content?: FileContent;
  /** For a file that is made anew. */
  permissions?: number;
  /** Whose lines go or come back. */
  authors: string[];
  /** The lines of `present` that go. */
  lost: Line[];
  /** Others' lines that another plan takes in. */
  carried?: Line[];
  /** A restore replaces them, and an undo discards them. */
  how?: "replaced";
  isWhole?: Loss["isWhole"];
  /** Called once the file is in place. */
  onDone?(): void;
}

export function rewrite(
  record: OpenRecord,
  plans: Plan[],
  conflicts: Rewrite["conflicts"],
  options: RewriteOptions,
): Rewrite {
  if (conflicts.length > 0) return { files: [], conflicts };
  const steps = plans.map((plan, index) => ({
    plan,
    old: checkedFile(record, plan, plans),
    name: `file-${index}`,
  }));
  const files = steps.map(({ plan: { path, authors, content, how, lost }, old }) => {
    const replaces = how && unionOf(lost.map((line) => markOf(line)?.authors ?? []));
    return { path, authors, replaces, deleted: !content, replaced: old.info && versionId(old.info) };
  });
  if (options.dryRun || steps.length === 0) return { files, conflicts };

  for (const { plan, old } of steps) {
    keepReplaced(record, plan, old);
    keepAuthors(record, plan, plan.content?.content, old);
  }
  if (!record.state.save()) throw cannotKeep(record, "the files");
  const staging = record.folder.staged("");
  const done: string[] = [];
  try {
    for (const { plan, old, name } of steps)
      if (plan.content) stage(record, join(staging, name), plan, plan.content, old);
    // A file may take the place of a folder that the deletions empty.
    for (const { plan, old, name } of steps.toSorted((a, b) => Number(!!a.plan.content) - Number(!!b.plan.content))) {
      if (signatureOf(statFile(record, plan.path)) !== signatureOf(old.stats))
        throw new Error(`${plan.path} has just changed`);
      if (plan.content) putInPlace(record, join(staging, name), plan.path);
      else if (old.info) remove(record, join(staging, name), plan.path);
      done.push(plan.path);
      enterPlan(record, plan, options.actor);
    }
  } catch (error) {
    for (const { name } of steps) attempt(() => fs.unlinkSync(join(staging, name)));
    const outcome = done.length > 0 ? `only ${done.join(", ")} changed` : "no file was changed";
    throw new KiwiError("unavailable", "cannot write the files", { detail: `${messageOf(error)}; ${outcome}` });
  }
  return { files, conflicts };
}

function checkedFile(record: OpenRecord, { path, head, present, content }: Plan, plans: Plan[]): WorkingFile {
  const { top } = record.repository;
  const refuse = (detail: string): KiwiError => new KiwiError("conflict", `cannot write ${path}`, { detail });
  const deleted = (scope: string): boolean =>
    plans.some((plan) => !plan.content && `${plan.path}/`.startsWith(`${scope}/`));
  for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) {
    const stats = statOf(join(top, folder), { follow: false });
    if (stats && !stats.isDirectory() && !deleted(folder)) throw refuse(`${folder} is no longer a folder`);
  }
  const file = readFile(record, path, head);
  if (content && !file.info && statOf(join(top, path))?.isDirectory() && !deleted(path))
    throw refuse("a folder is there now");
  const entry = record.state.files.get(path);
  if (!(entry ? sameEntry(entry.file, file.info) : sameLines(file.lines, fileLines(present)))) {
    throw refuse("it has just changed, or git ignores it");
  }
  return file;
}

function keepReplaced(record: OpenRecord, { path, head, present }: Plan, old: WorkingFile): void {
  const { info, content, stats } = old;
  const entry = record.state.files.get(path);
  record.folder.renewLock();
  // Git has an unchanged file, however large.
  if (!info || (!content && !entry)) return;
  const store = entry ? "storeDurably" : "store";
  if (!content || !record.versions[store](info.blob, content, accessFor(record, path, stats), path)) {
    throw cannotKeep(record, path, content ? undefined : "it is too large");
  }
  if (!entry)
    record.state.addToHistory({ path, head, file: info, tallies: [], by: ["HEAD"], at: record.now, until: record.now });
  else if (entry.unkept) {
    record.state.files.set(path, { ...entry, forgotten: undefined });
    enter(record, { path, head, file: old, weave: present, by: entry.by });
  }
}

/** Stores a shared file's next version ahead. If that failed once the file had changed, its authors' lines would be mixed. */
export function keepAuthors(
  record: OpenRecord,
  { path, weave }: Pick<Plan, "path" | "weave">,
  content: Buffer | undefined,
  { stats }: WorkingFile,
): void {
  if (!content || tally(weave).length < 2 || obstacleToKeeping(record, { size: content.length })) return;
  const [marks, access] = [encodeMarks(weave), accessFor(record, path, stats)];
  const store = (id: string, bytes: Buffer): boolean => record.versions.store(id, bytes, access, path);
  if (!store(blobId(content, record.head?.length), content) || !store(blobId(marks), marks))
    throw cannotKeep(record, path);
}

function cannotKeep(record: OpenRecord, what: string, cause = record.folder.problems.at(-1)): KiwiError {
  return new KiwiError("unavailable", `cannot keep a version of ${what}`, { detail: `${cause}; no file was changed` });
}

function stage(record: OpenRecord, staged: string, plan: Plan, { mode, content }: FileContent, old: WorkingFile): void {
  record.folder.renewLock();
  attempt(() => fs.unlinkSync(staged));
  // Where git does without links, a plain file holds the target.
  if (mode === "120000" && process.platform !== "win32") {
    fs.symlinkSync(content, staged);
    return;
  }
  const stats = old.stats?.isFile() ? old.stats : undefined;
  const known = stats ? stats.mode & 0o777 : plan.permissions;
  const fd = fs.openSync(staged, "wx", known === undefined ? (mode === "100755" ? 0o777 : 0o666) : 0o600);
  try {
    fs.writeFileSync(fd, content);
    const { uid, gid } = stats ?? fs.statSync(record.repository.top);
    attempt(() => fs.fchownSync(fd, uid, gid));
    if (known !== undefined) {
      const executable = mode === "100755" ? (known & 0o444) >> 2 : 0;
      const isSameMode = !stats || old.info?.mode === mode;
      attempt(() => fs.fchmodSync(fd, isSameMode ? known : (known & 0o666) | executable));
    }
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

function putInPlace({ repository }: OpenRecord, staged: string, path: string): void {
  const file = join(repository.top, path);
  if (!fs.existsSync(dirname(file))) new Owner(repository.top).makeFolders(dirname(file));
  try {
    fs.renameSync(staged, file);
  } catch (error) {
    if (codeOf(error) !== "EXDEV") throw error;
    // The git folder is on another disk.
    const beside = `${file}.${process.pid}.tmp`;
    try {
      fs.cpSync(staged, beside, { verbatimSymlinks: true });
      fs.renameSync(beside, file);
    } finally {
      for (const leftover of [beside, staged]) attempt(() => fs.unlinkSync(leftover));
    }
  }
}

/** As git does, it removes the folders that this leaves empty. */
function remove({ repository }: OpenRecord, staged: string, path: string): void {
  try {
    fs.renameSync(join(repository.top, path), staged);
    attempt(() => fs.unlinkSync(staged));
  } catch (error) {
    if (codeOf(error) !== "EXDEV") throw error;
    fs.unlinkSync(join(repository.top, path));
  }
  let folder = dirname(path);
  while (folder !== "." && attempt(() => fs.rmdirSync(join(repository.top, folder)))) folder = dirname(folder);
}

function enterPlan(
  record: OpenRecord,
  { path, head, present, weave, lost, carried, how, isWhole, onDone }: Plan,
  actor: string,
): void {
  const before = record.state.files.get(path);
  const file = readFile(record, path, head);
  // HEAD's file as git checks it out may differ from the lines that the record had for it.
  const isClean = weave.every(({ added, removed }) => !added && !removed);
  const isAsPlanned = isClean || sameLines(file.lines, fileLines(weave));
  const written = isAsPlanned
    ? weave
    : applyWrite(weave, file.lines, { stamp: record.stamp([OUTSIDE], record.now) }).weave;
  enter(record, { path, head, file, weave: written, by: [actor] });
  onDone?.();
  if (!before) return;
  const after: Loss["after"] = isClean ? "head" : (file.info ?? "none");
  const event = {
    path,
    before,
    after,
    by: [actor],
    how: how ?? "discarded",
    cause: how ? undefined : "undo",
    foreseen: true,
    isWhole,
  } satisfies Partial<Loss>;
  noteLosses(record, lossesOf(record, event, present, lost, carried));
}
