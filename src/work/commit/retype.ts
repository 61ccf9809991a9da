/** A commit's message and options as its caller would type them again. */
import fs from "node:fs";
import { join } from "node:path";
import { quoteWord } from "../../core/quoting.js";
import { digest } from "../../digest.js";
import type { Repository } from "../../git/repository.js";
import { printable } from "../../printable.js";
import { PRIVATE } from "../../record/small-files.js";
import type { CommitOptions } from "../api.js";

const LONGEST_MESSAGE = 400;

export function commitWords(repository: Repository, actor: string, message: string, options: CommitOptions): string[] {
  const { branch, noVerify, signoff, trailers = [], author, noGpgSign, dryRun } = options;
  return [
    ...messageWords(repository, actor, message),
    branch !== undefined && `--branch ${quoteWord(branch)}`,
    options.alone && "--alone",
    noVerify && "--no-verify",
    signoff && "--signoff",
    ...trailers.map((trailer) => `--trailer ${quoteWord(trailer)}`),
    author !== undefined && `--author ${quoteWord(author)}`,
    noGpgSign && "--no-gpg-sign",
    dryRun && "--dry-run",
  ].filter((word) => typeof word === "string");
}

/** A reply is one line, so a message that does not fit in one waits in a file. */
function messageWords({ gitFolder }: Repository, actor: string, message: string): string[] {
  if (message === "") return [];
  const paragraphs = message.replace(/\n$/, "").split("\n\n");
  if (message.length <= LONGEST_MESSAGE && paragraphs.every((text) => printable(text) === text)) {
    return paragraphs.map((text) => `-m ${quoteWord(text)}`);
  }
  const file = messageFile(gitFolder, actor);
  fs.writeFileSync(file, message, { mode: PRIVATE });
  return [`-F ${quoteWord(file)}`];
}

export function forgetMessage({ gitFolder }: Repository, actor: string): void {
  fs.rmSync(messageFile(gitFolder, actor), { force: true });
}

function messageFile(gitFolder: string, actor: string): string {
  return join(gitFolder, "kiwi", `message-${digest(actor)}`);
}
