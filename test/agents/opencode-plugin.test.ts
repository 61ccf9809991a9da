import { expect, test, vi } from "vitest";
import { pluginSource } from "../../src/agents/opencode/plugin.js";
import { newSite } from "../setup/site.js";
import { KIWI } from "../support/processes.js";
import { writeFiles } from "../support/scratch.js";

async function load(directory: string, argv = [process.execPath, KIWI, "hook", "opencode"]) {
  const { Kiwi } = await import(`data:text/javascript;base64,${btoa(pluginSource(argv))}`);
  const showToast = vi.fn();
  const hooks = await Kiwi({ directory, client: { tui: { showToast } } });
  return {
    hooks,
    showToast,
    async write(sessionID: string, filePath: string) {
      const [input, args] = [
        { tool: "write", sessionID, callID: filePath },
        { filePath, content: sessionID },
      ];
      await hooks["tool.execute.before"](input, { args });
      writeFiles(directory, { [filePath]: sessionID });
      await hooks["tool.execute.after"]({ ...input, args }, { output: "" });
    },
    event: (type: string, properties: object) => hooks.event({ event: { type, properties } }),
  };
}

test("sub-agents exclude each other, and the end of one frees only its own files", async () => {
  const site = newSite();
  const { hooks, write, event } = await load(site.root);
  for (const id of ["one", "two"]) await event("session.created", { info: { id, parentID: "parent" } });

  await write("one", "src/a.ts");
  await write("two", "src/b.ts");
  await expect(write("two", "src/a.ts")).rejects.toThrow(/src\/a\.ts \(opencode:\w+\/\w+/);
  await event("session.idle", { sessionID: "one" });
  expect(Object.keys(await site.holders())).toEqual(["src/b.ts"]);
  await hooks.dispose();
  expect(await site.holders()).toEqual({});
});

test("the end of a turn that nobody waited for does not release the next turn's claim", async () => {
  const site = newSite();
  const { write, event } = await load(site.root);
  const ended = event("session.idle", { sessionID: "s" });
  await write("s", "src/a.ts");
  await ended;
  expect(await site.holders()).toHaveProperty(["src/a.ts"]);
});

test("when the store is down the edit passes, and the person sees a warning", async () => {
  const site = newSite();
  site.write({ ".kiwi/state": "not a folder" });
  const { write, showToast } = await load(site.root);
  await write("s", "src/a.ts");
  expect(showToast).toHaveBeenCalledWith({ body: expect.objectContaining({ variant: "warning" }) });
});

test.each([
  ["is missing", ["kiwi-is-not-installed"]],
  ["crashes", [process.execPath, "-e", "throw 1"]],
  ["answers nonsense", [process.execPath, "-p", "null"]],
])("the edit passes when kiwi %s", async (_, argv) => {
  const { write } = await load(newSite().root, argv);
  await expect(write("s", "src/a.ts")).resolves.toBeUndefined();
});
