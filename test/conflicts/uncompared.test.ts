import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openClaims } from "../../src/index.js";
import { cloneOf } from "../setups/setups.js";
import { kiwi } from "../support/processes.js";
import { git, scratch, scratchRepo, writeFiles } from "../support/scratch.js";
import { stage } from "../support/stage.js";
import { addWorktree, commitAll, conflictsIn, everyFile, numbered, replace } from "./support.js";

const json = async (cwd: string, command: string) => JSON.parse((await kiwi([command, "--json"], { cwd })).stdout);

/** A clone with `main` and `topic` checked out. The first changed line 20, and the second `line`. */
function cloneOfParted(line: number, ...flags: string[]) {
  const origin = scratchRepo({ "a.txt": numbered(30) });
  const branch = addWorktree(origin, "topic");
  replace(origin, "a.txt", "line 20\n", "main's\n");
  replace(branch, "a.txt", `line ${line}\n`, "topic's\n");
  for (const top of [origin, branch]) commitAll(top);
  const main = cloneOf(origin, "--no-single-branch", ...flags);
  return { origin, main, topic: addWorktree(main, "topic", "origin/topic") };
}

test("a shallow clone cannot tell, in every interface, and still answers for other pairs", async () => {
  const { main } = cloneOfParted(20, "--depth=1");
  const said = /^cannot tell whether main and topic conflict: this shallow clone .* git fetch --unshallow/;
  expect(await kiwi(["conflicts"], { cwd: main })).toMatchObject({ status: 2, stdout: expect.stringMatching(said) });
  expect((await json(main, "status")).problems).toEqual([expect.stringMatching(said)]);
  const client = openClaims({ root: main, actor: "someone" });
  await expect(client.conflicts()).rejects.toMatchObject({ facts: { uncompared: [{ branches: ["main", "topic"] }] } });
  await client.close();

  for (const top of [main, addWorktree(main, "third")]) replace(top, "a.txt", "line 1\n", `${top}\n`);
  expect(await json(main, "conflicts")).toMatchObject({
    conflicts: [{ branches: ["main", "third"] }],
    uncompared: [{ branches: ["main", "topic"] }, { branches: ["third", "topic"] }],
  });
  git(main, "fetch", "--unshallow");
  expect(conflictsIn(main)).toHaveLength(3);
});

test("a worktree that git cannot read is not taken for a clean one", async () => {
  const { main } = cloneOfParted(1);
  writeFiles(main, { ".git/worktrees/topic/index": "damaged" });
  expect((await json(main, "conflicts")).uncompared).toMatchObject([{ reason: expect.stringContaining("index") }]);
});

test("nor is a main checkout that cannot be found", async () => {
  const main = scratchRepo();
  git(main, "init", "--separate-git-dir", join(scratch(), "git"));
  expect((await json(addWorktree(main, "topic"), "conflicts")).uncompared).toMatchObject([
    { branches: ["topic", "main"] },
  ]);
});

describe("a blobless clone that lacks the base's file", () => {
  test.each([
    [20, [{ path: "a.txt", lines: [20, 20] }]],
    [1, []],
  ])("the command answers and writes nothing: line %i", async (line, conflicts) => {
    const { main } = cloneOfParted(line, "--filter=blob:none");
    const before = everyFile(main);
    const reply = await json(main, "conflicts");
    expect(reply).toMatchObject({ conflicts });
    expect(reply.uncompared).toBeUndefined();
    expect(everyFile(main)).toEqual(before);
  });

  test("neither a hook nor the status asks the remote", async () => {
    const { main } = cloneOfParted(20, "--filter=blob:none");
    const asked = join(scratch(), "asked");
    git(main, "config", "remote.origin.uploadpack", `touch "${asked}"; git-upload-pack`);
    const { a } = await stage({}, { repository: () => main });
    await a.edit("a.txt", "line 3\n", "mine\n");
    expect((await json(main, "status")).problems).toEqual([expect.stringContaining("kiwi conflicts fetches them")]);
    expect(fs.existsSync(asked)).toBe(false);
    await json(main, "conflicts");
    expect(fs.existsSync(asked)).toBe(true);
  });

  test("with the remote gone, it cannot tell", async () => {
    const { main, origin } = cloneOfParted(20, "--filter=blob:none");
    fs.rmSync(origin, { recursive: true });
    expect(await kiwi(["conflicts"], { cwd: main })).toMatchObject({
      status: 2,
      stdout: expect.stringContaining("cannot tell"),
    });
  });
});

describe("a merge driver", () => {
  function mergedBy(command: string) {
    const main = scratchRepo({
      ".gitattributes": "a.txt merge=own\n",
      ".gitignore": "node_modules\n",
      "a.txt": "base\n",
      "tools/merge.sh": '#!/bin/sh\n. ./lib/join.sh\necho merging; echo written >a.txt\njoin "$@"\n',
      "tools/merge.cjs": 'require("joiner");\n',
      "lib/join.sh": 'join() { cat "$2" >>"$1"; }\n',
      "node_modules/joiner/index.js": "",
      "node_modules/.bin/joiner": "#!/bin/sh\n",
    });
    const topic = addWorktree(main, "topic");
    for (const path of ["tools/merge.sh", "node_modules/.bin/joiner"]) fs.chmodSync(join(main, path), 0o755);
    git(main, "config", "merge.own.driver", command);
    for (const top of [main, topic]) writeFiles(top, { "a.txt": `${top}\n` });
    return main;
  }

  test.each([
    "./tools/merge.sh %A %B",
    "sh tools/merge.sh %A %B",
    '"$(git rev-parse --show-toplevel)/tools/merge.sh" %A %B',
    "node tools/merge.cjs",
    "node_modules/.bin/joiner %A",
  ])("finds its files, and changes none: %s", (command) => {
    const main = mergedBy(command);
    const before = everyFile(main);
    expect(conflictsIn(main)).toEqual([]);
    expect(everyFile(main)).toEqual(before);
  });

  test("that is missing is no conflict", () => {
    expect(() => conflictsIn(mergedBy("./gone.sh %A"))).toThrow(/cannot tell.*did not start.*gone.sh/);
  });
});
