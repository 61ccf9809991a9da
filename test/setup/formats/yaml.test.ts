import { expect, test } from "vitest";
import { yaml } from "../../../src/setup/formats/yaml.js";

const PATH = ["pre-commit", "commands", "kiwi"];
const ENTRY = { run: "a: b # c" };

test.each([
  "",
  "# only a comment\n",
  "pre-push:\n    commands: {a: {run:   x}}\n",
  "pre-commit:\r\n    commands:\r\n        lint:\r\n            run:   x   # mine\r\n\r\n# next\r\npre-push: {}\r\n",
  "pre-commit:\n  jobs:\n  - run: |\n      one\n      two\n  - run: x\n\n  # later\npre-push: {}\n",
])("an entry is added to %j and taken out again, and no other line changes", (text) => {
  const added = yaml.merge(text, PATH, ENTRY);
  expect(yaml.parse(added)).toMatchObject(yaml.parse(text) ?? {});
  expect(yaml.parse(added)).toMatchObject({ "pre-commit": { commands: { kiwi: ENTRY } } });
  expect(yaml.merge(added, PATH, ENTRY)).toBe(added);
  expect(yaml.remove(added, PATH)).toBe(text);
});

test.each([
  "# mine\npre-commit:\n",
  "# mine\npre-commit: { commands: { lint: { run: x } } }\n",
  "# mine\npre-commit:\n  commands:\n    kiwi:\n      run: old",
  "# mine\npre-commit:\n  parallel: true",
  "# mine\npre-commit:\n  skip:\npre-push: {}\n",
])("an entry is added to %j, and the comment stays", (text) => {
  const added = yaml.merge(text, PATH, ENTRY);
  expect(yaml.parse(added)).toMatchObject({ "pre-commit": { commands: { kiwi: ENTRY } } });
  expect(added).toContain("# mine");
});

test.each([
  ["a: 1\n b: [\n", "not valid YAML"],
  ["pre-commit: [a]\n", "expected pre-commit to be a map"],
  ["base: &b { lint: { run: x } }\npre-commit:\n  commands: *b\n", "expected pre-commit.commands to be a map"],
  ["base: &b { commands: { lint: { run: x } } }\npre-commit:\n  <<: *b\n", "would hide"],
])("%j is refused", (text, cause) => {
  expect(() => yaml.merge(text, PATH, ENTRY)).toThrow(cause);
});
