/** What the checker is told of each action, and what it knows of each line. */
import type { Copy } from "./project.js";

/** What a call does, as the script knows it. */
export interface Effects {
  /** The actor typed the lines that appear. Otherwise git or kiwi brought them back. */
  types?: boolean;
  /** The text that an edit replaces. */
  quotes?: string;
  /** A person changes a few characters of this word's line. */
  corrects?: string;
  formats?: boolean;
  /** With a lost line, it may bring back committed ones that HEAD no longer has. */
  restores?: boolean;
  onlyAdds?: boolean;
  commits?: "with git" | "with kiwi";
  /** The files that a command's text says it will write. */
  names?: string[];
  /** The file that it renames. */
  moves?: string;
  runsGit?: boolean;
}

export interface Deed extends Effects {
  actor: string;
  copy: Copy;
  /** No hook announced it, so to kiwi it is the same as a person's. */
  unannounced?: boolean;
  /** The tool's input says which files it writes, and what. */
  isForeseen?: boolean;
  /** Other agents whose commands, by their text, are writing this file at the same time. */
  rivals(path: string): string[];
  /** It is `kiwi undo` or `kiwi restore`. */
  isKiwi?: boolean;
  /** The agents that are in a turn. */
  working?: string[];
  /** The agents that have a command of any kind under way in the copy. */
  running: string[];
  /** Those that have gone on from a command which never reported its end, and so may still be running. */
  unreported?: string[];
  /** Others whom hooks cannot rule out: they are editing this file, or were killed in a command and not yet missed. */
  suspects(path?: string): string[];
}

export interface Line {
  word: string;
  /** Who wrote it, and whoever typed it again after it had gone. */
  authors: Set<string>;
  /** Those whose it may seem to be by all the evidence that hooks have. */
  lookalikes: Set<string>;
  /** Those who may seem to have written it at first. If it goes and comes back, its file has their lines again. */
  firstWriters?: string[];
  /** It first appeared by a write that no hook foresaw. */
  mayBePersons?: boolean;
  /** The agents that were running a command when it appeared. */
  bystanders: string[];
  /** Once it is committed: who took it out of a file, or may seem to have. */
  removers: Set<string>;
  /** A hook has run while it was in its present place. */
  isSeen: boolean;
  isCommitted: boolean;
  /** Once it is committed: who gave its line another layout, or may seem to have. That line is their change. */
  laidOutBy?: string[];
  /** A person changed a few characters of its line, which is no loss. */
  isCorrected?: boolean;
  /** It may be a person's, and it went for a person's new text, or for one word that a script changed, which looks the same. */
  seemsTypedOver?: boolean;
  /** Where `kiwi commit --branch` has put it. Commits elsewhere leave it out. */
  branch?: string;
  /** The agent whose edit tool wrote it, with nothing to confuse the hooks, if it has stayed there since. */
  certainlyBy?: string;
  /** Those who put other words in its place, or may seem to have, and those words. */
  rewordings: { by: string[]; words: string[] }[];
  place?: { copy: Copy; path: string };
  /** The last time that it left a file or the stash. */
  removal?: {
    by: string;
    isQuoted: boolean;
    isAccident: boolean;
    isByKiwi: boolean;
    at: number;
    movedHead: boolean;
    bystanders: string[];
  };
}
