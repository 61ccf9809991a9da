/** Faults that are planted in kiwi, each of which the simulation must catch. */
import fs from "node:fs";
import { vi } from "vitest";
import { KiwiError } from "../../src/core/errors.js";
import * as policy from "../../src/hooks/policy.js";
import * as accidents from "../../src/record/accidents.js";
import { Versions } from "../../src/record/storage/versions.js";
import * as notices from "../../src/sessions/inbox.js";
import { Changes } from "../../src/work/changes.js";
import { git } from "../support/scratch.js";
import { AGENTS, type Step } from "./script.js";

/** The fewest steps that reach every floor. It ends with a line that only a kept version has. */
export const TOUR: Step[] = [
  { who: 0, move: "insert", path: "a.ts", seed: 1 },
  { who: 2, move: "discard", path: "a.ts", seed: 1 },
  { who: 0, move: "kiwi commit", seed: 1 },
  { who: 0, move: "insert", path: "a.ts", seed: 2 },
  { who: AGENTS, move: "discard", path: "a.ts", seed: 1 },
  { who: 0, move: "restore", seed: 1 },
  { who: 0, move: "undo", seed: 1 },
  { who: 0, move: "insert", path: "b.ts", seed: 3 },
  { who: AGENTS, move: "discard", path: "b.ts", seed: 1 },
];

const declining = (verb: "commit" | "undo") => () =>
  vi.spyOn(Changes.prototype, verb).mockRejectedValue(new KiwiError("conflict", `nothing to ${verb}`));

/** The commit gets a repeated line once too often, and the working file stays as it was. */
function doubleALine() {
  const { commit } = Changes.prototype;
  vi.spyOn(Changes.prototype, "commit").mockImplementation(async function (this: Changes, ...args) {
    const reply = await commit.apply(this, args);
    const { top } = this.scope().repository;
    const file = `${top}/${reply.files[0].path}`;
    const text = fs.readFileSync(file, "utf8");
    fs.writeFileSync(file, text.replace(/ *next\(\);\n(?!.*next)/s, "$&$&"));
    git(top, "commit", "-qa", "--amend", "--no-edit", "--no-verify");
    fs.writeFileSync(file, text);
    return reply;
  });
}

export const PLANTED: Record<string, { plant(): unknown; caughtAs: RegExp[] }> = {
  "versions are not kept": {
    plant: () => vi.spyOn(Versions.prototype, "store").mockReturnValue(true),
    caughtAs: [/^it cannot be restored/],
  },
  "the policy never refuses": {
    plant: () =>
      vi.spyOn(policy, "judge").mockReturnValue({ decision: "pass", against: [], repeated: [], findings: [] }),
    caughtAs: [/^too few refusals/],
  },
  "commit always declines": {
    plant: declining("commit"),
    caughtAs: [/^too few kiwiCommits/, /^a command stopped for no good reason: kiwi commit/],
  },
  "undo always declines": { plant: declining("undo"), caughtAs: [/^too few undos/] },
  "loss notices are never posted": {
    plant: () => vi.spyOn(notices, "postLosses").mockReturnValue(),
    caughtAs: [/^too few lossNotices/, /^its author was not told/],
  },
  "a restore does nothing": {
    plant: () => vi.spyOn(Changes.prototype, "restore").mockResolvedValue({ files: [] }),
    caughtAs: [/^an entry's command does not end it/],
  },
  "no loss is taken for an accident": {
    plant: () => vi.spyOn(accidents, "reportOf").mockReturnValue("mentioned"),
    caughtAs: [/^its author was not told/, /^too few entriesRestored/],
  },
  "a commit doubles a line": { plant: doubleALine, caughtAs: [/^kiwi commit wrote what is not in the files/] },
};
