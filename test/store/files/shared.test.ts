import fs from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { Engine } from "../../../src/client/engine.js";
import { findWorkspace } from "../../../src/workspace/workspace.js";
import { scratch } from "../../support/scratch.js";
import { storeSuite } from "../shared-suite.js";
import { filesIn, openEngine } from "./support.js";

test("the history stays within 16 MiB on disk", async () => {
  const root = scratch();
  const { store } = openEngine(root, { resident: true });
  const sizes: number[] = [];
  for (let n = 0; n < 100; n++) {
    await store.commit((draft) => draft.put("filler", String(n).padEnd(300_000)));
    sizes.push(filesIn(root, "journal").reduce((sum, file) => sum + fs.statSync(file).size, 0));
  }
  expect(Math.max(...sizes) / 2 ** 20).toSatisfy((mebibytes) => mebibytes > 12 && mebibytes <= 16);
});

describe.each([
  ["in a server", true],
  ["in a command", false],
])("the file store %s", (_, resident) => {
  storeSuite(() => {
    const workspace = findWorkspace({ root: scratch() });
    return () => {
      const { store } = Engine.onFiles(workspace, { resident });
      onTestFinished(() => store.close());
      return store;
    };
  });
});
