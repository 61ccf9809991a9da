import { expect, test } from "vitest";
import { type Act, type Author, fingerprintOf, judge, type Risk } from "../../src/hooks/policy.js";

const STARTED = 100;
const agent = (state: Author["state"], more: Partial<Author> = {}): Author => ({
  state,
  lastSeen: 300,
  released: {},
  ...more,
});
const AUTHORS: Record<string, Author> = {
  me: agent("working"),
  "me/sub": agent("working"),
  "me/done": agent("ended"),
  busy: agent("working"),
  waiter: agent("waiting"),
  idle: agent("idle"),
  ended: agent("ended"),
  earlier: agent("ended", { lastSeen: STARTED - 1 }),
  releaser: agent("working", { released: { "/a.ts": 250 } }),
};

const riskOf = (act: Act, authors: string, more: Partial<Risk> = {}): Risk => ({
  act,
  subject: "/a.ts",
  authors: authors.split(" "),
  at: 200,
  ...more,
});
const judged = (risks: Risk[], { actor = "me", warned = [] as Risk[] } = {}) =>
  judge(
    {
      actor,
      startedAt: STARTED,
      authorNamed: (name) => AUTHORS[name],
      refusedOnce: new Set(warned.map(fingerprintOf)),
    },
    risks,
  );
const decision = (...args: Parameters<typeof riskOf>) => judged([riskOf(...args)]).decision;

test.each<[Act, string]>([
  ["quote", "refuse pass pass"],
  ["alter", "refuse pass pass"],
  ["replace", "refuse once once"],
  ["delete", "refuse once pass"],
  ["discard", "refuse once once"],
  ["stash", "refuse once pass"],
  ["commit", "refuse once pass"],
  ["switch", "once once pass"],
  ["rewrite", "once once pass"],
  ["unstash", "once once pass"],
])("to %s the work of a working agent, an idle one and outside: %s", (act, row) => {
  const [working, idle, outside] = row.split(" ");
  const expected = {
    busy: working,
    waiter: working,
    idle,
    ended: idle,
    releaser: idle,
    outside,
    earlier: outside,
    me: "pass",
    "me/done": "pass",
  };
  expect(Object.fromEntries(Object.keys(expected).map((author) => [author, decision(act, author)]))).toEqual(expected);
});

test("lines that were read may be replaced, unless their author is at work", () => {
  expect(["busy", "idle", "outside"].map((author) => decision("replace", author, { isRead: true }))).toEqual([
    "refuse",
    "pass",
    "pass",
  ]);
});

test("a repeat passes, but not for another command or for newer lines", () => {
  const risk = riskOf("discard", "idle", { command: "git reset" });
  expect(judged([risk], { warned: [risk] })).toMatchObject({ decision: "pass", repeated: [{ author: "idle" }] });
  for (const other of [{ command: "git clean" }, { at: 201 }]) {
    expect(judged([{ ...risk, ...other }], { warned: [risk] }).decision).toBe("once");
  }
});

test("no repeat gets past a working agent's lines", () => {
  const risks = [riskOf("discard", "busy"), riskOf("discard", "idle", { subject: "/b.ts" })];
  expect(judged(risks, { warned: risks })).toMatchObject({ decision: "refuse", against: [{ author: "busy" }] });
});

test("lines written after a release are a working agent's again", () => {
  expect(decision("quote", "releaser", { at: 251 })).toBe("refuse");
});

test("an uncertain change is guarded for each possible author, but never for good against one of them", () => {
  expect(["busy outside", "busy me outside", "me outside"].map((authors) => decision("quote", authors))).toEqual([
    "refuse",
    "once",
    "pass",
  ]);
});

test("a sub-agent edits and commits under its parent, and discards no more than a stranger", () => {
  const asChild = (act: Act) => judged([riskOf(act, "me")], { actor: "me/sub" }).decision;
  expect((["quote", "commit", "replace", "discard", "stash"] as const).map(asChild)).toEqual([
    "pass",
    "pass",
    "once",
    "refuse",
    "refuse",
  ]);
  expect([decision("discard", "me/sub"), decision("commit", "me/sub")]).toEqual(["refuse", "pass"]);
});
