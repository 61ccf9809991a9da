import { expect, test } from "vitest";
import { toml } from "../../../src/setup/formats/toml.js";

const PATH = ["servers", "kiwi"];

test.each([
  "",
  "# only a comment\n",
  'model = "x" # mine\r\n\r\n[servers.other]\r\nbig = 9007199254740993\r\nday = 2027-01-01\r\n',
  'text = """\n[servers.kiwiwi]\n"""\n',
])("a table is added to %j and taken out again", (text) => {
  const added = toml.merge(text, PATH, { command: "kiwi" });
  expect(added.startsWith(text)).toBe(true);
  expect(toml.parse(added)).toMatchObject({ servers: { kiwi: { command: "kiwi" } } });
  expect(toml.remove(added, PATH)).toBe(text);
});

test("an update keeps the person's keys, and removal takes sub-tables but nothing that follows", () => {
  const text =
    '[servers."kiwi"]\ncommand = "old"\nmine = 1\n[servers.kiwi.env]\nA = "1"\n\n# next\n[other]\ncommand = "x"\n';
  expect(toml.merge(text, PATH, { command: "new" })).toBe(text.replace("old", "new"));
  expect(toml.remove(text, PATH)).toBe('\n# next\n[other]\ncommand = "x"\n');
});

test.each([
  ["servers = { a = 1 }\n", "cannot be edited safely"],
  ['[servers]\nkiwi = { command = "old" }\n', "cannot be edited safely"],
  ["a = 1\n[broken\n", "not valid TOML (line 2)"],
])("%j is refused", (text, cause) => {
  expect(() => toml.merge(text, PATH, { command: "kiwi" })).toThrow(cause);
});
