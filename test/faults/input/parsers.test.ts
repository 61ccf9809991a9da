import fs from "node:fs";
import { join, resolve } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { leaseMs, parseDuration } from "../../../src/core/duration.js";
import { LIMITS } from "../../../src/core/limits.js";
import { patchEffects } from "../../../src/hooks/patch.js";
import { resolvePath } from "../../../src/workspace/paths.js";
import { findWorkspace } from "../../../src/workspace/workspace.js";
import { scratchRepo } from "../../support/scratch.js";
import { oddText, runs, textOf } from "./generators.js";

function unlessBadInput<T>(parse: () => T) {
  try {
    return parse();
  } catch (error) {
    expect(error).toMatchObject({ name: "KiwiError", code: "bad_input" });
    return undefined;
  }
}

test("a duration is the sum of its terms", () => {
  const units = Object.entries({ ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 });
  const term = fc.tuple(fc.nat(9999), fc.constantFrom("", ".", ".5", ".250"), fc.constantFrom(...units));
  const property = fc.property(fc.constantFrom("", "+", "-"), fc.array(term, { minLength: 1 }), (sign, terms) => {
    const text = terms.map(([whole, fraction, [unit]]) => whole + fraction + unit).join("");
    const ms = terms.reduce((sum, [whole, fraction, [, unitMs]]) => sum + Number(whole + fraction) * unitMs, 0);
    expect(parseDuration(sign + text)).toBeCloseTo(sign === "-" ? -ms : ms, 3);
  });
  fc.assert(property, runs(1000));
});

test("any text is a lease within the limits, or bad input", () => {
  const nearly = textOf([..."019.+-hms µn", "ms", "e9", "99999999999999999999"], 8);
  const property = fc.property(fc.oneof(nearly, oddText), (text) => {
    const ms = unlessBadInput(() => leaseMs(text, 1000));
    if (ms === undefined) return;
    expect(text).toMatch(/^$|^[+-]?(0|((\d+\.?\d*|\.\d+)([nuµμm]?s|m|h))+)$/);
    expect(ms >= 1000 && ms <= LIMITS.leaseMs).toBe(true);
  });
  fc.assert(property, runs(2000));
});

test.skipIf(process.platform === "win32")("any path is bad input, or has the key of the file that it leads to", () => {
  const root = scratchRepo({ "src/a": "", "src/deep/b": "" });
  const links = { link: "src/deep", file: "src/a", dangling: "src/new", loop: "loop", up: "..", hidden: ".git" };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, join(root, name));
  const workspace = findWorkspace({ root });
  const names = [
    ...Object.keys(links),
    "src",
    "src",
    "a",
    "deep",
    "new",
    ".",
    "..",
    "..",
    "",
    ".git",
    ".kiwi",
    "state",
  ];
  const name = fc.oneof({ arbitrary: fc.constantFrom(...names), weight: 12 }, { arbitrary: oddText, weight: 1 });
  const spelling = fc
    .tuple(fc.constantFrom("", "", `${root}/`, "/"), fc.array(name, { maxLength: 5 }), fc.constantFrom("/", "/", "\\"))
    .map(([start, parts, separator]) => start + parts.join(separator));
  const property = fc.property(spelling, fc.constantFrom(undefined, "always" as const), (input, slashIsRoot) => {
    const found = unlessBadInput(() => resolvePath(workspace, input, { slashIsRoot }));
    if (!found) return;
    if (found.key !== ".") expect(found.key).not.toMatch(/(^|\/)(\.{0,2}|\.git|\.kiwi\/state)(\/|$)/);
    expect(resolvePath(workspace, found.path).key).toBe(found.key);
    // With `slashIsRoot`, a path that starts with a slash and lies outside is read from the root.
    const spelled = input.startsWith(root) ? input : `${root}/${input}`;
    if (fs.existsSync(spelled)) expect(join(root, found.key)).toBe(fs.realpathSync.native(spelled));
  });
  fc.assert(property, runs(2000));
});

test("a patch yields the files in its headers, whatever its hunks hold", () => {
  const cwd = resolve("/repo");
  const line = fc.oneof(oddText, fc.constant("*** Delete File: decoy")).map((text) => text.replaceAll("\n", ""));
  const section = fc.record({
    action: fc.constantFrom("Add", "Update", "Delete"),
    name: fc.stringMatching(/^[a-z[\]]([a-z é*:]*[a-z])?$/),
    lines: fc.array(fc.tuple(fc.constantFrom("+", "-"), line)),
  });
  const property = fc.property(fc.array(section), fc.constantFrom("\n", "\r\n"), (sections, newline) => {
    const body = sections.flatMap(({ action, name, lines }) => [
      `*** ${action} File: ${name}`,
      ...lines.map((parts) => parts.join("")),
    ]);
    expect(patchEffects(["*** Begin Patch", ...body, "*** End Patch"].join(newline), cwd)).toMatchObject(
      sections.map(({ action, name }) => ({ kind: action === "Delete" ? "remove" : "write", path: join(cwd, name) })),
    );
  });
  fc.assert(property, runs(500));
});

test("any text can be read as a patch", () => {
  const headers = ["Add File:", "Update File:", "Delete File:", "Move to:"].map((header) => `\n*** ${header}`);
  const property = fc.property(
    textOf([...headers, "\n", "\r", " ", "*", "@@", "a", "../", "\0", "\ud800"], 40),
    (text) => {
      const effects = patchEffects(text, resolve("/repo"));
      expect(effects.length).toBeLessThan(text.split("*** ").length);
      for (const effect of effects) expect(effect).toMatchObject({ path: resolve((effect as any).path) });
    },
  );
  fc.assert(property, runs(2000));
});
