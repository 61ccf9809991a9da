import { describe, onTestFinished } from "vitest";
import { Engine } from "../../../src/client/engine.js";
import { findWorkspace } from "../../../src/workspace/workspace.js";
import { scratch } from "../../support/scratch.js";
import { storeSuite } from "../shared-suite.js";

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
