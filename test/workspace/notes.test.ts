import fs from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { readNote, writeNote } from "../../src/workspace/notes.js";
import { scratch } from "../support/scratch.js";

afterEach(() => vi.unstubAllEnvs());

function notesFolder() {
  const temporary = scratch();
  for (const name of ["TMPDIR", "TEMP"]) vi.stubEnv(name, temporary);
  return join(temporary, `kiwi-agents-${process.getuid?.() ?? "user"}`);
}

test("a new note clears out those that are over a week old", () => {
  const folder = notesFolder();
  for (const [name, days] of Object.entries({ recent: 6, old: 8 })) {
    writeNote(name, "text");
    const then = new Date(Date.now() - days * 24 * 3_600_000);
    fs.utimesSync(join(folder, name), then, then);
  }
  writeNote("new", "text");
  expect(fs.readdirSync(folder).sort()).toEqual(["new", "recent"]);
});

test("a link in the folder's place is neither read nor written through", () => {
  const elsewhere = scratch({ note: "planted" });
  fs.symlinkSync(elsewhere, notesFolder(), "junction");
  writeNote("new", "text");
  expect(readNote("note")).toBeUndefined();
  expect(fs.readdirSync(elsewhere)).toEqual(["note"]);
});
