import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { announceConflicts } from "../../src/conflicts/notice.js";
import { repositoryAround } from "../../src/git/repository.js";
import { withRecord } from "../../src/record/record.js";
import { newAgent, updateAgent } from "../../src/sessions/agents.js";
import { hasNotices } from "../../src/sessions/inbox.js";
import { type Chance, chance, TORTURE } from "../faults/chance.js";
import { cleanEnv, git, scratchRepo, writeFiles } from "../support/scratch.js";
import { addWorktree, commitAll, conflictsIn, mergeForReal, numbered } from "./support.js";

const START = ["a.txt", "src/b.txt", "src/c d.txt", "lib/e.txt", "lib/deep/f.txt"];
const NEW = ["n.txt", "src/n.txt", "lib/n.txt", "lib/deep/n.txt", "thing", "thing/inside.txt", "moved/e.txt"];

const filesIn = (top: string) =>
  git(top, "ls-files", "-co", "-z")
    .split("\0")
    .filter((path) => path && fs.statSync(join(top, path), { throwIfNoEntry: false })?.isFile());

/** Makes one random change, and gives the paths that it changed. */
function step(top: string, { below, pick }: Chance, word: string): string[] {
  const files = filesIn(top);
  const path = pick(files);
  const free = NEW.filter(
    (name) => !fs.existsSync(join(top, name)) && !files.some((file) => name.startsWith(`${file}/`)),
  );
  const move = (from: string, to: string) => {
    fs.mkdirSync(dirname(join(top, to)), { recursive: true });
    fs.renameSync(join(top, from), join(top, to));
  };
  const kind = below(12);
  if (kind < 2 && free.length > 0) {
    const name = pick(free);
    if (kind === 0) writeFiles(top, { [name]: numbered(6, pick([word, "shared"])) });
    else move(path, name);
    return kind === 0 ? [name] : [path, name];
  }
  if (kind === 2 && files.length > 2) {
    fs.rmSync(join(top, path));
    return [path];
  }
  if (kind === 3 && fs.existsSync(join(top, "lib")) && !fs.existsSync(join(top, "moved"))) {
    move("lib", "moved");
    return files.filter((file) => file.startsWith("lib/")).flatMap((file) => [file, file.replace("lib", "moved")]);
  }
  const lines = fs.readFileSync(join(top, path), "utf8").split(/(?<=\n)/);
  lines.splice(below(lines.length), below(3), ...Array.from({ length: below(3) }, (_, n) => `${word} ${n}\n`));
  fs.writeFileSync(join(top, path), lines.join(""));
  return [path];
}

function randomHistory(seed: number) {
  const random = chance(seed);
  const main = scratchRepo(Object.fromEntries(START.map((path) => [path, numbered(10, path)])));
  const other = addWorktree(main, "other");
  for (const [side, top] of [main, other].entries()) {
    for (let count = 1 + random.below(4); count > 0; count--) {
      step(top, random, `side ${side} step ${count}`);
      if (random.oneIn(3)) commitAll(top);
      else if (random.oneIn(4)) git(top, "add", "-A");
    }
  }
  return { random, main, other };
}

const seeds = (count: number) => Array.from({ length: TORTURE ? count * 25 : count }, (_, seed) => seed);

test.each(seeds(12))("finds the conflicts that git merge does, and no others: seed %i", (seed) => {
  const { main, other } = randomHistory(seed);
  const found = conflictsIn(main).map(({ path }) => path);
  const real = mergeForReal(main, other);
  expect(found.length === 0).toBe(real.isClean);
  expect(found.sort()).toEqual(expect.arrayContaining(real.paths));
  if (real.paths.length > 0) expect(found).toHaveLength(real.paths.length);
});

test.each(seeds(4))("announces the change that makes a conflict, and none before it: seed %i", async (seed) => {
  const { random, main, other } = randomHistory(seed + 1000);
  const repository = repositoryAround(main)!;
  updateAgent(repository, "agent", () => {}, newAgent("agent", main, Date.now()));
  for (let count = 0; count < 6 && conflictsIn(main).length === 0; count++) {
    const paths = step(main, random, `later ${count}`);
    withRecord(repository, (record) => record.scan(), { env: cleanEnv() });
    await announceConflicts(repository, "agent", paths, cleanEnv());
    expect(hasNotices(repository, "agent")).toBe(conflictsIn(main).length > 0);
  }
  expect(conflictsIn(main).length === 0).toBe(mergeForReal(main, other).isClean);
});
