import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openClient } from "../../src/hooks/checkout-client.js";
import { openChanges } from "../../src/hooks/open-changes.js";
import { findWorkspace } from "../../src/workspace/workspace.js";
import { cleanEnv } from "../support/scratch.js";
import { FILES, stage } from "../support/stage.js";
import { isGitBefore, SETUPS } from "./setups.js";

/** What an agent's `kiwi` commands call, without a process for each. */
function commandsOf(root: string, actor: string) {
  const [workspace, caller] = [findWorkspace({ root }), { actor, isAgent: true }];
  const claims = openClient(workspace, caller, {});
  onTestFinished(() => claims.close());
  return openChanges(claims, { workspace, caller, folder: root, env: cleanEnv() });
}

describe.each(SETUPS)("$name", ({ make, isMissing, isFiltered, eol = "\n" }) => {
  const story = test.skipIf(isMissing);
  /** A file as it was checked out, with these lines in capitals. */
  const changed = (path: keyof typeof FILES, ...lines: string[]) =>
    FILES[path].replace(/(\w+)\n/g, (_, line) => (lines.includes(line) ? line.toUpperCase() : line) + eol);

  async function twoAuthors() {
    const copy = await stage(FILES, { repository: make });
    const capitalise = async (agent: typeof copy.a, path: string, line: string) => {
      const heard = await agent.edit(path, line + eol, line.toUpperCase() + eol);
      expect([heard.deny, heard.warning]).toEqual([undefined, undefined]);
      return heard.context;
    };
    const [asA, asB] = [commandsOf(copy.root, copy.a.name), commandsOf(copy.root, copy.b.name)];
    return { ...copy, capitalise, asA, asB };
  }

  story("one author commits, and the other undoes and restores", async () => {
    const { a, b, asA, asB, capitalise, git, text, authors, root } = await twoAuthors();
    const shared = isFiltered ? [] : ["a15"];
    await capitalise(a, "a.ts", "a5");
    await a.write("src/new.ts", `new${eol}`);
    await a.stop();
    for (const line of shared) await capitalise(b, "a.ts", line);
    await capitalise(b, "b.ts", "b5");
    git("add", "b.ts");
    await capitalise(b, "b.ts", "b15");
    await b.stop();
    await a.turn();
    expect(authors()).toEqual({
      "a.ts": isFiltered ? [a.name] : [a.name, b.name].sort(),
      "b.ts": [b.name],
      "src/new.ts": [a.name],
    });

    expect(await a.run("kiwi commit -m mine")).toMatchObject({ status: 0 });
    expect(git("diff", "--name-status", "HEAD~", "HEAD")).toBe("M\ta.ts\nA\tsrc/new.ts\n");
    expect(git("cat-file", "--filters", "HEAD:a.ts")).toBe(changed("a.ts", "a5"));
    await a.stop();

    await asB.undo({});
    expect([text("a.ts"), text("b.ts")]).toEqual([changed("a.ts", "a5"), changed("b.ts")]);
    expect(git("status", "--porcelain")).toBe("");

    await asB.restore({ paths: (isFiltered ? ["b.ts"] : ["a.ts", "b.ts"]).map((path) => join(root, path)) });
    expect([text("a.ts"), text("b.ts")]).toEqual([changed("a.ts", "a5", ...shared), changed("b.ts", "b5", "b15")]);
    await asB.commit("the rest");
    // Staging afresh shows whether the commits hold what git would have stored.
    git("add", "--renormalize", "a.ts", "b.ts", "src");
    expect(git("status", "--porcelain")).toBe("");
    expect(await asA.status()).toMatchObject({ changes: [], lost: [], problems: [] });
    git("fsck", "--no-dangling");
  });

  story("one author's lines go to a branch, which is pulled under the other's", async () => {
    const { a, b, asA, asB, capitalise, git, text, authors, root } = await twoAuthors();
    const shared = isFiltered ? [] : ["a6"];
    await capitalise(a, "a.ts", "a5");
    await capitalise(a, "src/d.ts", "d5");
    await asA.commit("feature", { branch: "feature" });
    await asA.undo({ paths: [join(root, "src/d.ts")] });
    await a.stop();
    await capitalise(b, "c.ts", "c5");
    await asB.commit("local");
    for (const line of shared) await capitalise(b, "a.ts", line);
    await capitalise(b, "b.ts", "b5");

    await asB.pull({ remote: ".", branch: "feature" });
    expect(git("log", "--format=%s", "-2")).toBe("local\nfeature\n");
    expect([text("a.ts"), text("src/d.ts")]).toEqual([changed("a.ts", "a5", ...shared), changed("src/d.ts", "d5")]);
    expect(authors()).toEqual({ ...(!isFiltered && { "a.ts": [b.name] }), "b.ts": [b.name] });

    // Upstream changes a file in which lines are still uncommitted.
    await b.stop();
    await a.turn();
    await (isFiltered ? capitalise(a, "c.ts", "c6") : capitalise(a, "b.ts", "b6"));
    await asA.commit("more", { branch: "more" });
    await asA.undo({});
    await asB.pull({ remote: ".", branch: "more" });
    expect(text("b.ts")).toBe(changed("b.ts", "b5", isFiltered ? "" : "b6"));
    await asB.commit("the rest");
    expect(git("status", "--porcelain")).toBe("");
    expect(await asA.status()).toMatchObject({ changes: [], lost: [], problems: [] });
  });

  story("another agent may not drop a stash, and what a person drops comes back", async () => {
    const { a, b, asA, capitalise, git, text, authors, root } = await twoAuthors();
    await capitalise(a, "a.ts", "a5");
    expect(await a.run("git stash")).toMatchObject({ status: 0 });
    expect(await asA.status()).toMatchObject({ changes: [], lost: [] });
    expect((await b.run("git stash drop")).deny).toContain(a.name);

    git("stash", "drop");
    await asA.restore({ paths: [join(root, "a.ts")] });
    expect(text("a.ts")).toBe(changed("a.ts", "a5"));
    expect(authors()).toEqual({ "a.ts": [a.name] });
  });

  story("a conflict between worktrees is told and listed, or git is named as too old", async () => {
    const { a, asA, capitalise, worktree } = await twoAuthors();
    const other = await worktree("topic").newcomer();
    await capitalise(other, "a.ts", "a5");
    await capitalise(a, "b.ts", "b5");
    expect(await asA.conflicts()).toEqual([]);

    const { context } = await a.edit("a.ts", `a5${eol}`, `mine${eol}`);
    if (isGitBefore(39)) {
      await expect(asA.conflicts()).rejects.toThrow(/cannot tell: main and topic: .* needs git 2.39/);
      return;
    }
    expect(context).toContain(`a.ts now has a merge conflict with branch topic (${other.name})`);
    expect(await asA.conflicts()).toMatchObject([
      {
        path: "a.ts",
        branches: ["main", "topic"],
        actors: [a.name, other.name],
        ...(!isFiltered && { lines: [5, 5] }),
      },
    ]);
  });
});
