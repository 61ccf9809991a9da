import { hash } from "node:crypto";
import fs from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { globalFolder } from "../agents/global-hooks.js";
import { Owner } from "../owner.js";
import { readJson, realPath } from "../workspace/stat.js";
import { isTable } from "./formats/format.js";
import { owns, type Project } from "./project.js";

interface Contents {
  /** For each file, its text without kiwi (`null` if there was no file), and a hash of what init made of it. */
  files: Record<string, { before: string | null; after: string }>;
  /** The folders that init made. */
  folders: string[];
}

/**
 * What init found, so that `--remove` can give it back byte for byte. It lies in the git folder, where it cannot be
 * committed. Without it, kiwi's entries are taken out one by one.
 */
export class Receipt {
  readonly #project: Project;
  readonly file: string;
  readonly #contents: Contents;

  constructor(project: Project) {
    this.#project = project;
    const folder = project.global ? globalFolder(project.env) : (project.git?.folder ?? join(project.root, ".kiwi"));
    this.file = join(realPath(folder), "kiwi-init.json");
    this.#contents = read(this.file) ?? { files: {}, folders: [] };
  }

  /** The file as init found it, if nobody has changed it since. */
  originalOf(file: string, current: string): string | null | undefined {
    const entry = this.#contents.files[this.#keyOf(file)];
    return entry?.after === hash("sha256", current) ? entry.before : undefined;
  }

  has(file: string): boolean {
    return this.#keyOf(realPath(file)) in this.#contents.files;
  }

  remember(file: string, before: string | null, after: string): void {
    this.#contents.files[this.#keyOf(file)] = { before, after: hash("sha256", after) };
  }

  forget(file: string): void {
    delete this.#contents.files[this.#keyOf(file)];
  }

  rememberFolder(folder: string): void {
    this.#contents.folders.push(this.#keyOf(folder));
  }

  /** Also removes the folders that init made and that are empty again. */
  save(): void {
    const { files, folders } = this.#contents;
    const isOwned = owns(this.#project, this.file);
    const isEmpty = Object.keys(files).length === 0;
    if (isOwned && isEmpty) fs.rmSync(this.file, { force: true });
    const pathOf = (key: string): string => resolve(dirname(this.file), key);
    const deepestFirst = [...new Set(folders)].sort((a, b) => pathOf(b).length - pathOf(a).length);
    this.#contents.folders = deepestFirst.filter((key) => this.#keepsFolder(pathOf(key)));
    if (!isOwned) return;
    if (isEmpty) {
      if (!this.#project.git) this.#keepsFolder(dirname(this.file));
      return;
    }
    const owner = new Owner(this.#project.root);
    owner.makeFolders(dirname(this.file), (made) => this.rememberFolder(made));
    // Settings can hold secrets.
    owner.writeFile(this.file, JSON.stringify(this.#contents), { mode: 0o600 });
  }

  #keepsFolder(folder: string): boolean {
    if (!fs.existsSync(folder) || !owns(this.#project, folder)) return false;
    if (fs.readdirSync(folder).length > 0) return true;
    fs.rmdirSync(folder);
    return false;
  }

  #keyOf(path: string): string {
    return relative(dirname(this.file), path);
  }
}

function read(file: string): Contents | undefined {
  const contents = readJson<Contents>(file);
  return isTable(contents?.files) && Array.isArray(contents.folders) ? contents : undefined;
}
