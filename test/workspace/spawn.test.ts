import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { spawnToEnd } from "../../src/workspace/spawn.js";
import { scratch } from "../support/scratch.js";

// It prints its input, and fails with 7 if that is a socket, whose end a sandbox may hide.
const ECHO =
  "fs.writeFileSync(process.argv[1], fs.readFileSync(0)); process.exitCode = fs.fstatSync(0).isSocket() ? 7 : 3";

test.each([
  ["can be written", ""],
  ["cannot be written", "missing"],
])("a program gets all of its input, and not through a socket, where the temporary folder %s", (_, name) => {
  const [folder, output] = [scratch(), join(scratch(), "an output")];
  vi.stubEnv("TMPDIR", join(folder, name));
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const input of [undefined, "", "é\0\n", Buffer.alloc(1_000_000, "\xff\0x", "latin1")]) {
    expect(spawnToEnd(process.execPath, ["-e", ECHO, output], { input }).status).toBe(3);
    expect(fs.readFileSync(output).equals(Buffer.from(input ?? ""))).toBe(true);
  }
  expect(fs.readdirSync(folder)).toEqual([]);
});
