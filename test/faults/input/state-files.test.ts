import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { rotate } from "../disk/scenarios.js";
import { Site } from "../disk/site.js";
import { runs } from "./generators.js";

type Damage = (text: string, at: number, junk: string) => string | undefined;

const lineAt = (text: string, at: number) => text.slice(text.lastIndexOf("\n", at - 1) + 1, text.indexOf("\n", at) + 1);

/** Files are read as Latin-1, so a character is a byte. */
const DAMAGE: Record<string, Damage> = {
  deleted: () => undefined,
  emptied: () => "",
  replaced: (_text, _at, junk) => junk,
  "cut short": (text, at) => text.slice(0, at),
  "last byte lost": (text) => text.slice(0, -1),
  "bit flipped": (text, at) => text.slice(0, at) + String.fromCharCode(text.charCodeAt(at) ^ 1) + text.slice(at + 1),
  overwritten: (text, at, junk) => text.slice(0, at) + junk + text.slice(at + junk.length),
  "block zeroed": (text, at) =>
    text.slice(0, at) + text.slice(at, at + 512).replace(/./gs, "\0") + text.slice(at + 512),
  inserted: (text, at, junk) => text.slice(0, at) + junk + text.slice(at),
  appended: (text, _at, junk) => text + junk,
  "line lost": (text, at) => text.replace(lineAt(text, at), ""),
  "line repeated": (text, at) => text + lineAt(text, at),
  "lines joined": (text, at) => text.slice(0, at) + text.slice(at).replace("\n", ""),
  "saved with CRLF": (text) => text.replaceAll("\n", "\r\n"),
  "saved with a BOM": (text) => `\xef\xbb\xbf${text}`,
};

test("damage to any one file of the state never frees a claim", async () => {
  const site = new Site();
  await site.as("one", (claims) => claims.claim(["a", "b"]));
  await rotate(site);
  await site.as("one", (claims) => claims.transfer("b", "two"));
  await site.as("one", (claims) => claims.claim("c"));
  const holders = await site.holders();
  const image = site.capture();
  const files = [...image].filter(([, { bytes }]) => bytes).map(([path]) => path);
  const inUse = files.filter((path) => path.startsWith("snapshot") || path.endsWith(site.segments().at(-1)!));
  const junk = fc.uint8Array({ minLength: 1, maxLength: 40 }).map((bytes) => Buffer.from(bytes).toString("latin1"));

  const damage = fc.record({
    file: fc.constantFrom(...inUse, ...inUse, ...files),
    how: fc.constantFrom(...Object.keys(DAMAGE)),
    at: fc.noBias(fc.nat(1_000_000)),
    junk: fc.oneof(junk, fc.constantFrom("\n", "\x1e", "null\n", "{}", `${"9".repeat(16)}\n`)),
    reader: fc.constantFrom("command", "new server", "running server"),
  });
  const property = fc.asyncProperty(damage, async ({ file, how, at, junk, reader }) => {
    site.restore(image);
    const running = reader === "running server" ? site.open("rival", { resident: true }) : undefined;
    await running?.claim("padding");
    const text = fs.readFileSync(join(site.folder, file), "latin1");
    const damaged = DAMAGE[how]!(text, at % text.length, junk);
    if (damaged === undefined) fs.rmSync(join(site.folder, file));
    else fs.writeFileSync(join(site.folder, file), damaged, "latin1");

    const rival = running ?? site.open("rival", { resident: reader === "new server" });
    try {
      for (const [path, holder] of Object.entries(holders)) {
        expect(await rival.check(path)).toMatchObject([{ claimed_by: holder }]);
        await expect(rival.claim(path)).rejects.toMatchObject({ code: "conflict" });
      }
      await rival.claim("padding");
      await rival.history();
    } finally {
      await rival.close();
    }
    expect(await site.holders()).toEqual({ ...holders, padding: "rival" });
  });
  await fc.assert(property, { ...runs(100), endOnFailure: true });
});
