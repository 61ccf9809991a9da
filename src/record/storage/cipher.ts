/**
 * What the record holds of a file that git encrypts is encrypted too, so no plain text is there when the repository is
 * locked, even if kiwi does not run again. The key lies in the record, and has itself been through the file's filter.
 * So it can be read only while git can read the file.
 */
import { join } from "node:path";
import { bestEffort } from "../../attempt.js";
import { attributesOf } from "../../git/add.js";
import type { Repository } from "../../git/repository.js";
import { runGit, tryGit } from "../../git/run.js";
import { readText } from "../../workspace/stat.js";

/** The filters of git-crypt, transcrypt and git-agecrypt, which each declare theirs in the repository's own settings. */
const ENCRYPTING = /^[\w.-]*crypt[\w.-]*$/;
const DECLARED = /^\s*\[filter\s+"[\w.-]*crypt/m;
/** An encrypted file is this, the filter's name, a NUL, the nonce, the tag, and the content. */
const HEADER = "\0kiwi-encrypted\0";
const [KEY_BYTES, NONCE_BYTES, TAG_BYTES] = [32, 12, 16];
const TIMEOUT_MS = 3000;

interface KeyFiles {
  read(name: string): Buffer | undefined;
  write(name: string, content: Buffer): boolean;
}

export function encryptsFiles({ commonFolder }: Repository): boolean {
  return DECLARED.test(readText(join(commonFolder, "config")) ?? "");
}

export class Cipher {
  /** Something could not be decrypted, which is no damage: the repository is locked. */
  isLockedOut = false;
  readonly #repository: Repository;
  readonly #files: KeyFiles;
  readonly #env?: NodeJS.ProcessEnv;
  readonly #keys = new Map<string, Buffer | undefined>();
  readonly #filters = new Map<string, string | undefined>();
  #isInUse?: boolean;

  constructor(repository: Repository, files: KeyFiles, env?: NodeJS.ProcessEnv) {
    this.#repository = repository;
    this.#files = files;
    this.#env = env;
  }

  /** The filter that encrypts one of these files. Git is asked only in a repository that has one, and once for each file. */
  filterOf(paths: string[]): string | undefined {
    const { top } = this.#repository;
    this.#isInUse ??= encryptsFiles(this.#repository);
    if (!this.#isInUse) return undefined;
    const unknown = paths.filter((path) => !this.#filters.has(path));
    const filters = attributesOf(top, unknown, ["filter"], { env: this.#env, timeout: TIMEOUT_MS });
    for (const path of unknown) {
      const filter = filters.get(path) ?? "";
      this.#filters.set(path, ENCRYPTING.test(filter) ? filter : undefined);
    }
    return paths.map((path) => this.#filters.get(path)).find(Boolean);
  }

  /** Content that comes from these files, as it is to be stored. Throws if it must be encrypted and cannot be. */
  protect(content: string | Buffer, paths: string[]): string | Buffer {
    const filter = this.filterOf(paths);
    if (!filter) return content;
    const { createCipheriv, randomBytes } = process.getBuiltinModule("node:crypto");
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.#keyOf(filter) ?? this.#makeKey(filter), nonce);
    const body = Buffer.concat([cipher.update(content), cipher.final()]);
    return Buffer.concat([Buffer.from(`${HEADER}${filter}\0`), nonce, cipher.getAuthTag(), body]);
  }

  /** The content that was stored, or `undefined` if its key cannot be had. */
  reveal(stored: Buffer): Buffer | undefined {
    if (stored.toString("latin1", 0, HEADER.length) !== HEADER) return stored;
    const nonceAt = stored.indexOf(0, HEADER.length) + 1;
    const [tagAt, bodyAt] = [nonceAt + NONCE_BYTES, nonceAt + NONCE_BYTES + TAG_BYTES];
    const filter = stored.toString("latin1", HEADER.length, nonceAt - 1);
    const key = ENCRYPTING.test(filter) ? this.#keyOf(filter) : undefined;
    const decrypt = (key: Buffer): Buffer => {
      const { createDecipheriv } = process.getBuiltinModule("node:crypto");
      const decipher = createDecipheriv("aes-256-gcm", key, stored.subarray(nonceAt, tagAt));
      decipher.setAuthTag(stored.subarray(tagAt, bodyAt));
      return Buffer.concat([decipher.update(stored.subarray(bodyAt)), decipher.final()]);
    };
    const content = key && bestEffort(() => decrypt(key));
    if (!content) this.isLockedOut = true;
    return content;
  }

  #keyOf(filter: string): Buffer | undefined {
    if (!this.#keys.has(filter)) {
      const stored = this.#files.read(`key-${filter}`);
      const text = stored && this.#run(filter, "smudge", stored)?.toString();
      this.#keys.set(filter, text && /^[0-9a-f]{64}$/.test(text) ? Buffer.from(text, "hex") : undefined);
    }
    return this.#keys.get(filter);
  }

  #makeKey(filter: string): Buffer {
    const key = process.getBuiltinModule("node:crypto").randomBytes(KEY_BYTES);
    const text = Buffer.from(key.toString("hex"));
    const stored = this.#run(filter, "clean", text);
    const isSafe = stored && !stored.includes(text) && this.#run(filter, "smudge", stored)?.equals(text);
    if (!isSafe || !this.#files.write(`key-${filter}`, stored)) throw new Error(`the filter ${filter} did not encrypt`);
    this.#keys.set(filter, key);
    return key;
  }

  /** As an alias, the filter runs in the shell that git would use, also on Windows. */
  #run(filter: string, step: "clean" | "smudge", input: Buffer): Buffer | undefined {
    const [{ top }, options] = [this.#repository, { env: this.#env, timeout: TIMEOUT_MS }];
    const command = tryGit(top, ["config", `filter.${filter}.${step}`], options)?.trim();
    if (!command) return undefined;
    const alias = `alias.kiwi-filter=!${command.replaceAll("%f", "kiwi-key")}`;
    const { status, stdout } = runGit(top, ["-c", alias, "kiwi-filter"], { ...options, input });
    return status === 0 ? stdout : undefined;
  }
}
