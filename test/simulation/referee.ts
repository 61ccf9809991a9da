/** Judges each action as it happens, and runs kiwi's commands so that it sees the files on both sides of each. */
import { isDeepStrictEqual } from "node:util";
import type { KiwiError } from "../../src/core/errors.js";
import type { Chance } from "../faults/chance.js";
import { includes, PERSON } from "./checker.js";
import { judgeOutcome } from "./commits.js";
import type { Deed, Line } from "./facts.js";
import { type KiwiCommand, parseCommand, tryCommand } from "./kiwi-command.js";
import { type Copy, FILES } from "./project.js";
import type { Simulation } from "./simulation.js";
import { reasonFor, type Stop } from "./stops.js";

const DONE = { commit: "kiwiCommits", undo: "undos", restore: "restores" } as const;

export class Referee {
  /** Each broken promise. */
  readonly faults: string[] = [];
  readonly #run: Pick<Simulation, "project" | "checker" | "counts" | "trace">;

  constructor(simulation: Simulation) {
    this.#run = simulation;
  }

  observe(deed: Deed) {
    const { checker, counts } = this.#run;
    const effects = checker.after(deed);
    const { committed, deleted, forTheFirstTime } = effects;
    if (!deed.commits || deed.actor === PERSON || committed.length + deleted.length === 0) return effects;
    counts.commits++;
    const isOtherAgents = ({ authors }: Line) =>
      ![...authors].some((by) => by === PERSON || by.split("/")[0] === deed.actor.split("/")[0]);
    if (forTheFirstTime.some(isOtherAgents)) counts.mixedCommits++;
    return effects;
  }

  /** If it stops and offers other commands, `choice` picks one of them or none. That one must work. */
  async runKiwi(deed: Deed, text: string, choice: Chance) {
    const { counts, trace } = this.#run;
    const first = await this.#attempt(deed, parseCommand(text));
    const offer = first && !choice.oneIn(4) && choice.pick(first.offers);
    if (!offer) return;
    trace.push(`    as offered: ${offer.text}`);
    counts.offersTaken++;
    const second = await this.#attempt(offer.isForPerson ? { ...deed, actor: PERSON } : deed, parseCommand(offer.text));
    // Until the uncertain changes are settled, kiwi has not looked at the rest. And another may be editing the file.
    const isNewMatter = first.counts === "stopsAsUncertain" || second?.counts === "stopsAsBusy";
    if (second && (second.counts === first.counts || !isNewMatter))
      this.faults.push(`an offered command does not work: ${offer.text}`);
  }

  /** After the script, a person tries each way to restore in turn. The lines that none brings back are the fault. */
  async tryRestore(copy: Copy, text: string) {
    const { error } = await tryCommand(PERSON, copy, parseCommand(text));
    this.#run.trace.push(`${text} in ${copy.name}: ${error?.message ?? "done"}`);
    if (error && !/^(does not merge|nothing to restore)/.test(error.message)) this.#unexplained(text, error);
  }

  /** Reports the lines that kiwi has taken for these actors', and that are not. */
  requireAuthor(actors: string[], lines: Line[], what: string) {
    for (const { word, authors, lookalikes } of lines) {
      if (actors.some((actor) => includes(authors, actor))) continue;
      const alike = actors.filter((actor) => includes(lookalikes, actor));
      if (alike.length === 0) this.faults.push(`${what}: ${word} is by ${[...authors]}, and not by ${actors}`);
      else if (!alike.includes(PERSON)) this.#run.counts.linesMistaken++;
    }
  }

  async #attempt(deed: Deed, command: KiwiCommand) {
    const { project, checker, counts } = this.#run;
    const { actor, copy } = deed;
    const { verb, by: authors = [actor], paths = FILES } = command;
    const [head, working] = [project.head(copy), project.working(copy)];
    const { error, reply } = await tryCommand(actor, copy, command);
    const [newHead, newWorking] = [project.head(copy), project.working(copy)];
    const [movedHead, changedFiles] = [!isDeepStrictEqual(head, newHead), !isDeepStrictEqual(working, newWorking)];
    if ((movedHead && (error || verb !== "commit")) || (changedFiles && (error || verb === "commit"))) {
      this.faults.push(
        `kiwi ${verb} changed what it must leave: ${movedHead ? "HEAD" : ""} ${changedFiles ? "files" : ""}`,
      );
    }
    if (error) return this.#judgeStop({ error, command, checker, copy, authors, paths });
    if (movedHead || changedFiles) counts[DONE[verb]]++;
    if (verb !== "commit" && verb !== "undo") return void this.observe({ ...deed, restores: true });

    const result = verb === "commit" ? newHead : newWorking;
    const { faults, isReworded } = judgeOutcome(checker, { verb, copy, authors, paths, head, working, result });
    this.faults.push(...faults);
    if (isReworded && verb === "commit") {
      counts.commitsOfEarlierForms++;
      if (reply.reworded.length === 0) this.faults.push("kiwi commit does not say that it holds an earlier form");
    }
    // Naming paths takes in the changes that only may be the author's.
    this.#requireOwn(deed, verb, command.paths ? undefined : authors);
    return undefined;
  }

  #requireOwn(deed: Deed, verb: "commit" | "undo", authors?: string[]) {
    const facts = verb === "commit" ? { runsGit: true, commits: "with kiwi" } : {};
    const { committed, deleted } = this.observe({ ...deed, ...facts });
    if (!authors) return;
    this.requireAuthor(authors, committed, "kiwi commit holds another's line");
    for (const { word, removers } of deleted) {
      if (!authors.some((author) => includes(removers, author)))
        this.faults.push(`kiwi commit holds another's removal: ${word}, by ${[...removers]}`);
    }
  }

  #judgeStop(stop: Stop) {
    const { error, command } = stop;
    this.#run.trace.push(`    kiwi: ${error.message}`);
    const reason = reasonFor(stop);
    if (!reason || reason.isTrue?.(stop) === false) return this.#unexplained(command.text, error);
    if (reason.counts) this.#run.counts[reason.counts]++;
    const offers = reason.offers?.(stop);
    if (offers?.length === 0) this.faults.push(`a stop offers no command: ${error.message}`);
    return { counts: reason.counts, offers: offers ?? [] };
  }

  #unexplained(text: string, error: KiwiError): undefined {
    this.faults.push(`a command stopped for no good reason: ${text}: ${error.message}`);
  }
}
