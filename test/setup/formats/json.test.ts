import fc from "fast-check";
import { expect, test } from "vitest";
import { appendJson, json, removeJson } from "../../../src/setup/formats/json.js";

const PATH = ["servers", "kiwi"];

test("a new entry follows the file's indentation and line ends, and comments stay by their lines", () => {
  const text = '{\r\n\t"servers": {\r\n\t\t"a": [1,2] // mine\r\n\t}\r\n}';
  expect(json.merge(text, PATH, { on: true })).toBe(
    '{\r\n\t"servers": {\r\n\t\t"a": [1,2], // mine\r\n\t\t"kiwi": {\r\n\t\t\t"on": true\r\n\t\t}\r\n\t}\r\n}',
  );
});

test("merging keeps the other keys of an entry", () => {
  const text = '{"servers":{"kiwi":{"args":["old"],"env":{"MINE":"1"}}}}';
  expect(json.parse(json.merge(text, PATH, { args: ["new"], env: { A: "" } }))).toEqual({
    servers: { kiwi: { args: ["new"], env: { MINE: "1", A: "" } } },
  });
});

test.each([
  ['{"a":1,"kiwi":2,"b":3}', '{"a":1,"b":3}'],
  ['{\n  "kiwi": 2,\n  // about b\n  "b": 3\n}', '{\n  // about b\n  "b": 3\n}'],
  ['{\n  "a": 1, // x, y\n  "kiwi": 2\n}', '{\n  "a": 1 // x, y\n}'],
  ['{"a": 1, // x\n"kiwi": 2}', '{"a": 1 // x\n}'],
])("removing from %j takes one comma and no comment", (text, rest) => {
  expect(removeJson(text, ["kiwi"])).toBe(rest);
});

test.each([
  ['{\n"a": }', "not valid JSON (ValueExpected on line 2)"],
  ["[]", "expected a JSON object"],
  ['{"servers": 1}', "expected servers to be an object"],
  ['{"servers": {}, "servers": {}}', 'the key "servers" stands twice'],
])("%j is refused", (text, cause) => {
  expect(() => json.merge(text, PATH, { on: true })).toThrow(cause);
});

test("however a file is laid out, additions are read back, and removing them gives back its values and comments", () => {
  const gap = fc.constantFrom("", " ", "\n", "\r\n\t", " /* c, } */ ", ' // "c", ]\n');
  const layout = fc.record({
    gaps: fc.array(gap, { minLength: 24, maxLength: 24 }),
    tokens: fc.constantFrom('{ "a" : 1 }', '{ "a" : "//" , }', '{ "servers" : { "b" : [ ] } , "list" : [ 1 , 2 , ] }'),
  });
  const comments = (text: string) => text.match(/\/\* c|\/\/ "c/g);
  const property = fc.property(layout, ({ gaps, tokens }) => {
    const text = tokens.replaceAll(" ", (_, offset) => gaps[offset % gaps.length]!);
    const before: any = json.parse(text);
    const added = appendJson(json.merge(text, PATH, { on: true }), ["list"], "item");
    const list = [...(before.list ?? []), "item"];
    expect(json.parse(added)).toEqual({ ...before, servers: { ...before.servers, kiwi: { on: true } }, list });
    const removed = json.remove(removeJson(added, ["list", list.length - 1]), PATH);
    expect(json.parse(removed)).toEqual(before);
    expect(comments(removed)).toEqual(comments(text));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
