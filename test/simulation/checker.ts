/**
 * Follows every line from the moment that it is written, by its unique word. It shares no code with kiwi: it looks at
 * the files and asks git after each action, and is told who acted and which hooks ran.
 */
import { diffLines } from "diff";
import { linesOf, shapeOf, wordsIn } from "./code.js";
import type { Deed, Line } from "./facts.js";
import { FileHistory } from "./files.js";
import { type Copy, FILES, type Project, type Tree } from "./project.js";

export const PERSON = "outside";
const ANYONE = "anyone";

/** What a sub-agent does also counts as its parent's. */
export const includes = (actors: Iterable<string>, actor: string) =>
  [...actors].some((each) => each === actor || each.startsWith(`${actor}/`));

/** Accepts these authors and their sub-agents. */
export const among = (authors: string[]) => (actor: string) => authors.some((author) => includes([actor], author));

/** No command may have done it: none is running, and none has lost its agent since the last hook. */
const isPlainlyAPersons = ({ running, suspects }: Deed) => running.length + suspects().length === 0;

export class Checker {
  readonly lines = new Map<string, Line>();
  /** Counts the actions. */
  time = 0;
  readonly #project: Project;
  /** For each copy, the path of each word in its files. */
  readonly #files = new Map<Copy, Map<string, string>>();
  readonly #heads = new Map<Copy, Set<string>>();
  readonly #headTrees = new Map<Copy, Tree>();
  readonly #histories = new Map<string, FileHistory>();
  readonly #renamedIn = new Set<Copy>();
  #stashed = new Set<string>();

  constructor(project: Project) {
    this.#project = project;
    for (const copy of project.copies)
      this.after({ actor: PERSON, copy, runsGit: true, rivals: () => [], running: [], suspects: () => [] });
  }

  /** Looks at what an action did, and gives the files that it changed and the lines that entered and left HEAD. */
  after(deed: Deed) {
    const { actor, copy } = deed;
    this.time++;
    const [before, now] = [this.#files.get(copy) ?? new Map(), this.wordsInFiles(copy)];
    const [oldHead, oldStashed] = [this.#heads.get(copy) ?? new Set(), this.#stashed];
    const oldTree = this.#headTrees.get(copy) ?? {};
    this.#files.set(copy, now);
    if (deed.runsGit) this.#askGit(copy);
    const head = this.#heads.get(copy) ?? new Set();

    // At its new path, all that HEAD had of a file is the mover's to commit.
    const hasMoved = this.file(copy, deed.moves).text !== undefined;
    if (hasMoved) this.#renamedIn.add(copy);
    for (const line of hasMoved ? [...head].map((word) => this.#line(word)) : []) {
      if (line.place?.path === deed.moves) line.authors.add(actor);
    }
    for (const [word, path] of now) {
      const isUncommittedAgain = oldHead.has(word) && !head.has(word);
      if (before.get(word) === path && !isUncommittedAgain) continue;
      const line = this.#line(word);
      if (deed.types || (deed.restores && line.isCommitted)) line.authors.add(actor);
      if (deed.unannounced) line.lookalikes.add(PERSON);
      for (const rival of deed.rivals(path)) line.lookalikes.add(rival);
      Object.assign(line, {
        isSeen: line.isSeen && before.get(word) === path && !isUncommittedAgain,
        place: { copy, path },
        certainlyBy: undefined,
        isCorrected: undefined,
        seemsTypedOver: undefined,
        bystanders: [...line.bystanders, ...deed.running],
      });
    }
    const movedHead = head.size !== oldHead.size || [...head].some((word) => !oldHead.has(word));
    const present = deed.unannounced ? [PERSON, ...deed.running] : deed.running;
    const left = [...before.keys()].filter((word) => !now.has(word));
    const dropped = [...oldStashed].filter((word) => !this.#stashed.has(word) && !now.has(word));
    const hasNewText = deed.types === true && [...now.keys()].some((word) => !before.has(word));
    const uncommitted = left.filter((word) => !oldHead.has(word)).map((word) => this.#line(word));
    const agentsHit = new Set(uncommitted.flatMap(({ certainlyBy }) => certainlyBy?.split("/")[0] ?? []));
    // The first two rows of the table of lost work in the docs.
    const isAccident = ({ authors }: Line) =>
      !deed.isKiwi &&
      (deed.unannounced
        ? !hasNewText && (agentsHit.size > 1 || deed.working?.some((agent) => authors.has(agent)) === true)
        : true);
    for (const word of [...left, ...dropped]) {
      const isQuoted = wordsIn(deed.quotes).includes(word);
      const bystanders = [...present, ...deed.suspects(before.get(word))];
      this.#line(word).removal = {
        by: actor,
        isQuoted,
        isAccident: !isQuoted && isAccident(this.#line(word)),
        isByKiwi: deed.isKiwi === true,
        at: this.time,
        movedHead,
        bystanders,
      };
    }
    const changed = FILES.filter((path) => this.#project.read(copy, path) !== this.file(copy, path).text);
    for (const path of FILES) this.#noteFile(deed, path, oldTree[path]);
    this.#noteRemovers(
      deed,
      changed,
      [...head].filter((word) => !now.has(word)),
      oldHead,
    );
    const deleted = [...oldHead].filter((word) => !head.has(word)).map((word) => this.#line(word));
    const committed = [...head].filter((word) => !oldHead.has(word)).map((word) => this.#line(word));
    const forTheFirstTime = committed.filter((line) => !line.isCommitted);
    for (const line of committed) line.isCommitted = true;
    // Once a removal is committed, it is in the way of a merge as a change to the file would be.
    const absent = deed.commits ? FILES.filter((path) => this.#project.read(copy, path) === undefined) : [];
    for (const path of [...absent, ...deleted.map(({ place }) => place?.path)])
      this.file(copy, path).changedAt = this.time;
    const came = [...now.keys()].filter((word) => !before.has(word));
    return { changed, committed, forTheFirstTime, deleted, came };
  }

  file(copy?: Copy, path?: string) {
    const key = `${copy?.name}/${path}`;
    const history = this.#histories.get(key) ?? new FileHistory();
    this.#histories.set(key, history);
    return history;
  }

  hasRenamed(copy: Copy) {
    return this.#renamedIn.has(copy);
  }

  /** The uncommitted words of which kiwi can have no doubt that they are by such an agent. */
  certainWords(copy: Copy, paths: string[], isSuch: (agent: string) => boolean) {
    return [...(this.#files.get(copy) ?? [])].flatMap(([word, path]) => {
      const { certainlyBy, isCommitted } = this.#line(word);
      return certainlyBy && !isCommitted && paths.includes(path) && isSuch(certainlyBy) ? word : [];
    });
  }

  /** Whether such an actor put other words in its place, which are still uncommitted, perhaps reworded in turn. */
  isReworded(copy: Copy, word: string, isSuch: (agent: string) => boolean) {
    const rewordings = this.#line(word).rewordings.filter(({ by }) => by.some(isSuch));
    const successors = new Set(rewordings.flatMap(({ words }) => words));
    for (const each of successors)
      for (const next of this.#line(each).rewordings.flatMap(({ words }) => words)) successors.add(next);
    const isUncommitted = (each: string) => this.#files.get(copy)?.has(each) && !this.isInHead(copy, each);
    return [...successors].some(isUncommitted);
  }

  /** The hook after an edit tool has seen just what the tool's input foretold. */
  confirm(words: string[], agent: string) {
    for (const line of words.map((word) => this.#line(word)))
      if (line.authors.size === 1 && !line.removal) line.certainlyBy = agent;
  }

  /** A hook has had its chance to look at these files. */
  hookRan(copy: Copy, paths: string[]) {
    for (const [word, path] of this.#files.get(copy) ?? []) if (paths.includes(path)) this.#line(word).isSeen = true;
  }

  /** Whether nothing else has happened to its file since just before it was removed, so that a merge cannot conflict. */
  wasJustRemoved({ place, removal }: Line) {
    return !removal?.movedHead && this.file(place?.copy, place?.path).changedAt === removal?.at;
  }

  isInHead(copy: Copy, word: string) {
    return this.#heads.get(copy)?.has(word) === true;
  }

  /** The lines that are in no file, commit or stash, and that neither an author nor an edit that quoted them removed. */
  destroyed(): Line[] {
    const inFiles = (word: string) => [...this.#files.values()].some((words) => words.has(word));
    return [...this.lines.values()].filter(
      ({ word, isCommitted, removal, authors }) =>
        !(inFiles(word) || isCommitted || this.#stashed.has(word)) &&
        !(removal && (removal.isQuoted || includes(authors, removal.by))),
    );
  }

  wordsInFiles(copy: Copy) {
    return new Map(FILES.flatMap((path) => wordsIn(this.#project.read(copy, path)).map((word) => [word, path])));
  }

  #noteFile(deed: Deed, path: string, oldHead: string | undefined) {
    const { actor, copy } = deed;
    const [history, head] = [this.file(copy, path), this.#headTrees.get(copy)?.[path]];
    const [old, text] = [history.text, this.#project.read(copy, path)];
    const seeming = [actor, ...deed.rivals(path), ...deed.suspects(path)];
    // What no tool's input foretold may be a person's, or any running command's.
    const writers = deed.isForeseen ? seeming : [...seeming, ...deed.running, PERSON];
    if (text !== old) {
      history.change(text, this.time);
      if (!deed.formats) this.#noteRewordings(deed, old, text, seeming);
      for (const line of linesOf(text).filter((each) => !linesOf(old).includes(each))) {
        const laidOutBy = linesOf(head).includes(line) ? undefined : writers;
        for (const word of wordsIn(line).filter((each) => wordsIn(head).includes(each)))
          this.#line(word).laidOutBy = laidOutBy;
      }
      const possible = deed.isForeseen ? writers : [...writers, ...(deed.unreported ?? [])];
      if (!this.#joinsAnothers(deed, head, old, text)) for (const writer of possible) history.writers.add(writer);
      for (const word of wordsIn(text).filter(
        (each) => !wordsIn(old).includes(each) && !wordsIn(head).includes(each),
      )) {
        const line = this.#line(word);
        for (const writer of line.firstWriters ? [...line.firstWriters, ...line.authors] : [])
          history.writers.add(writer);
        line.mayBePersons ??= deed.unannounced || !(deed.isForeseen || deed.names);
        line.firstWriters ??= writers;
      }
    }
    // Lines that git has taken out of HEAD are uncommitted again, and can be anyone's.
    if (head !== oldHead && deed.commits !== "with kiwi") history.writers.add(ANYONE);
    if (text === head) history.matchesHead();
  }

  /** A change of layout, or a person's correction, adds no author to a file unless it reaches HEAD's own lines. */
  #joinsAnothers(deed: Deed, head?: string, old?: string, text?: string) {
    const { copy, formats, corrects } = deed;
    if (corrects)
      return isPlainlyAPersons(deed) && !this.#line(corrects).authors.has(PERSON) && !this.isInHead(copy, corrects);
    if (!formats) return false;
    const gone = diffLines(old ?? "", text ?? "").flatMap(({ removed, value }) => (removed ? linesOf(value) : []));
    return !gone.some((line) => linesOf(head).includes(line));
  }

  #noteRewordings(deed: Deed, old = "", text = "", by: string[]) {
    const parts = diffLines(old, text);
    for (const [at, { removed, value }] of parts.entries()) {
      if (!removed || !parts[at + 1]?.added) continue;
      const [went, came] = [value, parts[at + 1].value];
      const words = wordsIn(came).filter((word) => !wordsIn(old).includes(word));
      for (const word of words.length > 0 ? wordsIn(went) : []) this.#line(word).rewordings.push({ by, words });
      if (deed.unannounced) this.#noteCorrections(deed, went, came, words);
      if (words.length > 0 && (deed.unannounced || (!deed.isForeseen && !deed.names))) {
        const shapes = linesOf(deed.unannounced ? went : came).map(shapeOf);
        for (const word of wordsIn(
          linesOf(went)
            .filter((line) => shapes.includes(shapeOf(line)))
            .join(""),
        ))
          this.#line(word).seemsTypedOver = this.#line(word).mayBePersons;
      }
    }
  }

  /** A correction of an uncommitted line is its author's. Any other change that looks like one may pass for it. */
  #noteCorrections(deed: Deed, went: string, came: string, newWords: string[]) {
    const { copy, corrects } = deed;
    for (const line of linesOf(came)) {
      const alike = linesOf(went).filter((each) => shapeOf(each) === shapeOf(line));
      const old = corrects ? [corrects] : wordsIn(alike.join(""));
      const earlier = old.filter((word) => !this.isInHead(copy, word));
      const formatters = old.flatMap((word) => (this.isInHead(copy, word) && this.#line(word).laidOutBy) || []);
      for (const word of wordsIn(line).filter((each) => newWords.includes(each))) {
        const corrected = this.#line(word);
        for (const formatter of formatters) corrected.authors.add(formatter);
        for (const each of earlier) this.#line(each).isCorrected = true;
        for (const { authors, lookalikes, bystanders, certainlyBy } of earlier.map((each) => this.#line(each))) {
          for (const author of authors) corrected.authors.add(author);
          for (const actor of lookalikes) corrected.lookalikes.add(actor);
          corrected.bystanders.push(...bystanders);
          if (corrects && isPlainlyAPersons(deed)) corrected.certainlyBy = certainlyBy;
        }
      }
    }
  }

  /** Whoever overwrites the line that took a missing one's place has taken over its removal. An insertion does not. */
  #noteRemovers(deed: Deed, changed: string[], missing: string[], oldHead: Set<string>) {
    for (const word of missing) {
      const { removal, removers, place } = this.#line(word);
      const isTakenOver = changed.length > 0 && !deed.onlyAdds;
      if (removal?.at !== this.time && oldHead.has(word) && !isTakenOver) continue;
      for (const actor of [deed.actor, ...deed.rivals(place?.path ?? "")]) removers.add(actor);
      // An author's commit holds its line even if another has replaced it meanwhile.
      if (removal && !oldHead.has(word)) removers.add(removal.by);
    }
  }

  #askGit(copy: Copy) {
    // The parents of a stash entry hold what was staged and what was untracked.
    const stash = this.#project.shell(
      copy,
      `all=$(git stash list --format='%H %P'); [ -z "$all" ] || git grep -h w $all`,
    ).output;
    const head = this.#project.head(copy);
    this.#headTrees.set(copy, head);
    this.#heads.set(copy, new Set(FILES.flatMap((path) => wordsIn(head[path]))));
    this.#stashed = new Set(wordsIn(stash));
  }

  #line(word: string): Line {
    const line = this.lines.get(word) ?? {
      ...{ word, isSeen: false, isCommitted: false, bystanders: [], rewordings: [] },
      ...{ authors: new Set<string>(), lookalikes: new Set<string>(), removers: new Set<string>() },
    };
    this.lines.set(word, line);
    return line;
  }
}
