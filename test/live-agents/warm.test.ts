import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { WarmFolder } from "../../src/warm/folder.js";
import { isGone } from "../../src/workspace/processes.js";
import { namesIn } from "../../src/workspace/stat.js";
import { newSite } from "../setup/site.js";
import { until } from "../support/processes.js";
import { SOME_FILES, scratch } from "../support/scratch.js";
import { PROGRAM_NAMES } from "./drivers.js";
import { startAgent } from "./session.js";

describe.each(PROGRAM_NAMES)("%s", (agent) => {
  test("is answered by a warm process, is protected when that is killed, and leaves none", async () => {
    const site = newSite(SOME_FILES, { warm: true });
    await site.init("--agent", agent);
    await site.kiwi("--actor", "other", "claim", "src/held.ts", "--new");
    const parent = join(scratch(), "kiwi-hooks");
    const session = await startAgent(agent, site, { env: { XDG_RUNTIME_DIR: join(parent, "..") } });
    const folder = new WarmFolder(join(parent, await until(() => namesIn(parent)[0])));
    const expectRefusal = async () => {
      expect((await session.create("src/held.ts")).result).toMatch(/held\.ts.*other/);
      expect(fs.existsSync(site.path("src/held.ts"))).toBe(false);
    };
    const first = await until(() => folder.running());
    const { mtimeMs } = fs.statSync(folder.path);

    await expectRefusal();
    expect(fs.statSync(folder.path).mtimeMs).toBeGreaterThan(mtimeMs);
    expect(folder.running()).toEqual(first);

    process.kill(first.pid, "SIGKILL");
    await expectRefusal();
    const second = await until(() => folder.running());
    await session.create("src/new.ts");
    expect(Object.keys(await site.holders())).toContain("src/new.ts");

    await session.finish();
    await until(() => isGone(second) && namesIn(parent).length === 0);
  });
});
