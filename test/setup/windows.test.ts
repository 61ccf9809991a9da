/** Windows is not run. These tests set the platform, and run its commands with a stand-in for PowerShell. */
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGENTS } from "../../src/agents/registry.js";
import { examine } from "../../src/setup/doctor/doctor.js";
import { init } from "../../src/setup/init.js";
import { openProject } from "../../src/setup/project.js";
import { findWorkspace } from "../../src/workspace/workspace.js";
import { KIWI } from "../support/processes.js";
import { cleanEnv, SOME_FILES } from "../support/scratch.js";
import { newSite, snapshot } from "./site.js";

/** It rejects what Windows PowerShell 5.1 would: `||`, double quotes in an argument, and npm's kiwi.ps1. */
const POWERSHELL = `#!/bin/sh
case "$4" in *'||'* | *'"'* | kiwi*) echo "ParserError" >&2; exit 1;; esac
exec sh -c "$4"
`;

function onWindows(install: string) {
  const site = newSite(SOME_FILES, { install });
  fs.writeFileSync(join(site.bin, "powershell.exe"), POWERSHELL, { mode: 0o755 });
  const project = {
    ...openProject(findWorkspace({ root: site.root }), cleanEnv(site.env), KIWI),
    platform: "win32" as const,
  };
  const failures = async () =>
    (await examine(project, {}, new AbortController().signal)).filter(({ status }) => status === "failed");
  return { site, project, failures };
}

test.each([
  ["global", AGENTS.filter((agent) => agent !== "opencode")],
  ["local", ["gemini"] as const],
])("the hooks of a %s install start in PowerShell, and stay for a teammate on Linux", async (install, agents) => {
  const { site, project, failures } = onWindows(install);
  init(project, { agents: [...agents], isRemote: false });
  expect(await failures()).toEqual([]);

  const before = snapshot(site.root);
  await site.init();
  expect(snapshot(site.root)).toEqual(before);
});

test("doctor uses PowerShell, and so fails hooks that only a POSIX shell can start", async () => {
  const { site, project, failures } = onWindows("global");
  await site.init("--agent", "codex");
  expect(await failures()).toMatchObject([
    { subject: "codex", detail: expect.stringMatching(/ParserError.*kiwi init/) },
  ]);
  init(project, { agents: [], isRemote: false });
  expect(await failures()).toEqual([]);
});
