import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import type { Edit } from "../../src/authorship/edit.js";
import type { ChangeFilter } from "../../src/authorship/weave.js";
import { type Repository, repositoryAround } from "../../src/git/repository.js";
import type { Loss } from "../../src/record/losses.js";
import type { RecordOptions } from "../../src/record/open-record.js";
import { type ChangeRecord, withRecord } from "../../src/record/record.js";
import { RecordFolder } from "../../src/record/storage/folder.js";
import type { ForeseenWrite } from "../../src/sessions/calls.js";
import { cleanEnv, git, scratchRepo } from "../support/scratch.js";

type Foreseen = Record<string, ForeseenWrite["how"]> | ForeseenWrite[];

export const by =
  (...actors: string[]): ChangeFilter =>
  ({ authors }) =>
    authors.length === 1 && actors.includes(authors[0]!);

export const lines = (...texts: (string | number)[]) => texts.map((text) => `${text}\n`).join("");

export const TEN = lines("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten");

export function checkout(files: Record<string, string> = { "a.txt": TEN, "b.txt": lines("bee") }) {
  return new Checkout(scratchRepo(files));
}

/** A real repository, whose record is called as the hooks around a tool call it. */
export class Checkout {
  readonly top: string;
  readonly repository: Repository;
  readonly folder: string;
  options: RecordOptions = { env: cleanEnv() };
  /** All that was found or reported so far. */
  losses: Loss[] = [];
  problems: string[] = [];
  #calls = 0;

  constructor(top: string) {
    this.top = top;
    this.repository = repositoryAround(top)!;
    this.folder = new RecordFolder(this.repository).path;
  }

  record<T>(work: (record: ChangeRecord) => T) {
    let used: ChangeRecord | undefined;
    try {
      return withRecord(
        this.repository,
        (record) => {
          used = record;
          return work(record);
        },
        this.options,
      );
    } finally {
      this.losses = this.losses.concat(used?.newLosses ?? []);
      this.problems.push(...(used?.problems ?? []));
    }
  }

  /** Scans the whole copy first, as the commands do. */
  scanned<T>(work: (record: ChangeRecord) => T) {
    return this.record((record) => {
      record.scan();
      return work(record);
    });
  }

  beginEdit(actor: string, path: string, edit: Edit) {
    const call = { actor, id: String(++this.#calls) };
    this.record((record) => {
      record.scan([path]);
      record.open({ ...call, isCommand: false, foreseen: [{ path, how: "edit", edit }] });
    });
    return call;
  }

  beginCommand(actor: string, writes: Foreseen = [], extra = {}) {
    const call = { actor, id: String(++this.#calls) };
    const foreseen = Array.isArray(writes) ? writes : Object.entries(writes).map(([path, how]) => ({ path, how }));
    this.scanned((record) => record.open({ ...call, isCommand: true, foreseen, ...extra }));
    return call;
  }

  end(call: { actor: string; id: string }, seen = true) {
    return this.record((record) => record.close([call], { seen }));
  }

  /** An edit tool that quotes what it replaces. */
  edit(actor: string, path: string, old: string, text: string) {
    const call = this.beginEdit(actor, path, { replacements: [{ old, new: text }] });
    this.replace(path, old, text);
    return this.end(call);
  }

  /** An edit tool that writes the whole file. */
  write(actor: string, path: string, content: string | Buffer) {
    const call = this.beginEdit(actor, path, { content });
    this.save(path, content);
    return this.end(call);
  }

  run(actor: string, command: string | (() => void), foreseen: Foreseen = [], extra = {}) {
    const call = this.beginCommand(actor, foreseen, extra);
    if (typeof command === "string") this.sh(command);
    else command();
    return this.end(call);
  }

  /** This and the next three happen with no hook. */
  save(path: string, content: string | Buffer) {
    fs.mkdirSync(dirname(this.file(path)), { recursive: true });
    fs.writeFileSync(this.file(path), content);
  }

  replace(path: string, old: string, text: string) {
    const [content, wanted] = [this.bytes(path), Buffer.from(old)];
    const start = content.indexOf(wanted);
    if (start === -1) throw new Error(`${path} lacks ${JSON.stringify(old)}`);
    const parts = [content.subarray(0, start), Buffer.from(text), content.subarray(start + wanted.length)];
    this.save(path, Buffer.concat(parts));
  }

  sh(command: string) {
    return execFileSync("sh", ["-c", command], { cwd: this.top, env: cleanEnv(), encoding: "utf8", stdio: "pipe" });
  }

  git(...args: string[]) {
    return git(this.top, ...args);
  }

  file(path: string) {
    return join(this.top, path);
  }

  bytes(path: string) {
    return fs.readFileSync(this.file(path));
  }

  read(path: string) {
    return fs.existsSync(this.file(path)) ? this.bytes(path).toString() : undefined;
  }

  /** Such as `a.txt A +1 -0`, and `a.txt A|outside +1 -0` if it is uncertain. */
  status() {
    const changes = this.scanned((record) => record.changes());
    return changes.map((each) => `${each.path} ${each.authors.join("|")} +${each.added} -${each.removed}`).sort();
  }

  /** The losses found since the last call, such as `a.txt A overwritten by B`. */
  takeLosses() {
    return this.losses
      .splice(0)
      .map((each) => `${each.path} ${each.authors.join("|")} ${each.how} by ${each.by.join("|")}`);
  }

  shares(actor: string) {
    return this.scanned((record) => record.shares(by(actor)));
  }

  share(actor: string, path: string) {
    return this.shares(actor)
      .find((each) => each.path === path)
      ?.after?.content.toString();
  }

  undo(actor: string, paths?: string[]) {
    return this.scanned((record) => record.undo(by(actor), { actor, paths }));
  }

  restore(actor: string, paths?: string[]) {
    return this.scanned((record) => record.restore({ by: by(actor), paths }, { actor }));
  }

  versions(path: string) {
    return this.scanned((record) => record.versions(path));
  }

  /** The record's files that hold this text. */
  holding(text: string) {
    return filesIn(this.folder).filter((file) => fs.readFileSync(file).includes(text));
  }
}

export function filesIn(folder: string) {
  return (fs.readdirSync(folder, { recursive: true }) as string[])
    .map((name) => join(folder, name))
    .filter((file) => !fs.lstatSync(file).isDirectory());
}
