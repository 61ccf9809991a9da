import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repositoryAround } from "../../src/git/repository.js";
import { agentFolder, readAgent } from "../../src/sessions/agents.js";
import { hasNotices, postToPerson } from "../../src/sessions/inbox.js";
import { hasFailedCommit, Memos } from "../../src/sessions/memos.js";
import { stage } from "../support/stage.js";

test.each(["claude", "cursor"] as const)("%s shows the person a message once, and not in a refusal", async (agent) => {
  const { a, b, root } = await stage(undefined, { agents: ["claude", agent] });
  const repository = repositoryAround(root)!;
  await a.edit("a.ts", "a1\n", "by a\n");
  postToPerson(repository, b.name, "for your eyes");
  expect((await b.write("a.ts", "gone\n")).deny).not.toContain("for your eyes");
  expect(hasNotices(repository, b.name)).toBe(true);
  const heard = await b.write("new.ts", "new\n");
  expect(heard.warning).toContain("for your eyes");
  expect(heard.context ?? "").not.toContain("for your eyes");
  expect((await b.write("other.ts", "new\n")).warning ?? "").not.toContain("for your eyes");
});

test("a memo is new once, and expires", async () => {
  const { a, root } = await stage();
  const at = (now: number) => new Memos(repositoryAround(root)!, a.name, now);
  expect(at(0).add("refused", ["x"])).toEqual(["x"]);
  expect(at(1000).add("refused", ["x", "y"])).toEqual(["y"]);
  expect(at(3_600_000).list("refused")).toEqual(["y"]);
});

test("the notices, refusals and queue that 0.2 stored still take effect", async () => {
  const { a, b, root, git } = await stage();
  const repository = repositoryAround(root)!;
  const folder = agentFolder(repository, b.name);
  const put = (name: string, value: unknown) => fs.writeFileSync(join(folder, name), JSON.stringify(value));
  await a.edit("a.ts", "a1\n", "by a\n");
  await a.stop();
  expect((await b.write("a.ts", "gone\n")).deny).toContain(a.name);

  const [fingerprint] = new Memos(repository, b.name).list("refused");
  const [since, head] = [Date.now() - 1000, git("rev-parse", "HEAD").trim()];
  const { queued: _, ...agent } = JSON.parse(fs.readFileSync(join(folder, "agent.json"), "utf8"));
  const wanted = (path: string) => ({ top: root, path, since, head, authors: [a.name] });
  fs.rmSync(join(folder, "memos.json"));
  put("warned.json", { [fingerprint]: since });
  put("failed-commit.json", `${root} ${head}`);
  put(`notice-${since}-abc.json`, { kind: "text", text: "from before" });
  const line = [wanted("b.ts"), { ...wanted("c.ts"), isSilent: true }];
  put("agent.json", { ...agent, line, told: ["clone:abc"], unseen: ["file"] });
  const conflict = { pair: "p", path: "a.ts", base: [1, 2], actors: [b.name] };
  fs.writeFileSync(join(root, ".git/kiwi/conflicts.json"), JSON.stringify([{ ...conflict, at: since }]));

  const heard = await b.listen();
  expect(heard).toMatch(/from before.*b\.ts/s);
  expect(heard).not.toContain("c.ts");
  expect(await b.listen()).toBeUndefined();
  expect((await b.write("a.ts", "gone\n")).deny).toBeUndefined();
  const memos = new Memos(repository, b.name);
  expect(memos.list("wanted").map(({ path }) => path)).toEqual(["c.ts", "b.ts"]);
  expect(memos.has("clone", "abc")).toBe(true);
  expect(hasFailedCommit(repository, b.name)).toBe(true);
  expect(new Memos(repository).list("conflict")).toEqual([conflict]);
});

test("hooks that run side by side lose no memo, bring none back, and find each new once", async () => {
  const { a, root } = await stage();
  const open = () => new Memos(repositoryAround(root)!, a.name);
  open().add("refused", ["spent"]);
  const [first, second] = [open(), open()];
  for (const memos of [first, second]) memos.list("refused");
  first.delete("refused", ["spent"]);
  expect(first.add("refused", ["x", "both"])).toEqual(["x", "both"]);
  expect(second.add("refused", ["y", "both"])).toEqual(["y"]);
  expect(open().list("refused")).toEqual(["x", "both", "y"]);
});

test("a notice that lands just as a session ends does not hide what is known of it", async () => {
  const { a, root } = await stage();
  const repository = repositoryAround(root)!;
  const folder = agentFolder(repository, a.name);
  await a.quit();
  expect(fs.existsSync(folder)).toBe(false);
  fs.mkdirSync(folder);
  fs.writeFileSync(join(folder, "notice-1-abc.json"), JSON.stringify({ kind: "text", text: "late" }));
  expect(readAgent(repository, a.name)?.phase).toBe("ended");
});
