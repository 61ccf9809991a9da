// Large inputs. Each is timed beside a small one, and no hook may come near its time-out.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { Agent, hooksOf, quickAgents } from "../agent.js";
import { backgroundPath, gitMs, inTurn, kiwiMs, sourceRepository } from "../harness.js";
import { ms, report } from "../table.js";

const lines = (length, line) => Array.from({ length }, (_, n) => `${line(n)}\n`).join("");
/** The lines that the timed edits replace, spread through a file. */
const withMarks = (length, line) =>
  lines(length, (n) => (n % (length / 10) === 5 ? `line ${(n - 5) / (length / 10)};` : line(n)));

/** Each may give files to commit first, and then prepares the repository. */
const CASES = {
  "Nothing large": {},
  "5,000 files changed by one command": {
    size: 6000,
    prepare: (agent) =>
      hooksOf(
        agent.shell("./generate.sh", () => {
          for (let n = 1; n <= 5000; n++) fs.appendFileSync(join(agent.top, backgroundPath(n)), "generated\n");
        }),
      ),
  },
  "A 10 MiB file": { text: () => withMarks(130_000, (n) => `${n}`.padEnd(79, " of a long table")) },
  "100,000 look-alike lines": {
    text: () => withMarks(100_000, (n) => ["{", "  0,", "}", ""][n % 4]),
    prepare: (agent) =>
      hooksOf(
        agent.shell(`sed -i '0~7d' ${backgroundPath(0)}`, () => {
          const file = join(agent.top, backgroundPath(0));
          const kept = fs
            .readFileSync(file, "utf8")
            .split(/^/m)
            .filter((line, n) => n % 7 !== 6 || line.includes(";"));
          fs.writeFileSync(file, kept.join(""));
        }),
      ),
  },
  "20 agents at work": {
    async prepare({ top }) {
      for (let n = 1; n < 20; n++) await hooksOf(new Agent(top, `a${n}`).edit(backgroundPath(n), "line 3;", "edited;"));
    },
  },
  "A week: 350 sessions, 8,750 edits": { prepare: ({ top }, quick) => pastSessions(top, quick ? 10 : 350) },
};

/** Each edits five files five times, runs a command and commits. */
async function pastSessions(top, length) {
  const QuickAgent = await quickAgents();
  for (let session = 0; session < length; session++) {
    const agent = await new QuickAgent(top, `past${session}`).begin();
    for (let edit = 0; edit < 25; edit++) {
      const path = backgroundPath((session * 7 + (edit % 5)) % 200);
      await hooksOf(agent.edit(path, "line 38;", `work ${session}-${edit}\nline 38;`));
    }
    await hooksOf(agent.shell("npm test"));
    await kiwiMs(agent, "commit", "-m", "work");
    await agent.hook("SessionEnd");
  }
}

const UNIGNORED = "50,000 unignored files";

/** A command unpacks them, so one hook meets them all at once. */
async function unignoredFiles(quick) {
  const agent = await new Agent(sourceRepository(200), "one").begin();
  const unpack = () => {
    for (let n = 0; n < (quick ? 12_000 : 50_000); n++) {
      const file = join(agent.top, "vendor", backgroundPath(n));
      if (n < 2000) fs.mkdirSync(dirname(file), { recursive: true });
      fs.writeFileSync(file, `file ${n}\n`);
    }
  };
  await hooksOf(agent.shell("./unpack.sh", unpack));
  const { node, git, status, ...each } = await inTurn(3, {
    Edit: (round) => hooksOf(agent.edit(backgroundPath(0), `line ${round};`, "edited;")),
    Command: () => hooksOf(agent.shell("npm test")),
    git: () => gitMs(agent.top, "status", "--porcelain", "--untracked-files=all"),
    status: () => kiwiMs(agent, "status"),
  });
  for (const [column, time] of Object.entries({ ...each, "`status`": status }))
    report(UNIGNORED, time / node, { column });
  report(`${UNIGNORED}, in seconds`, agent.slowestMs / 1000, { column: "Slowest hook", unit: " s", atMost: 2 });
  report(`${UNIGNORED}, less 3 starts of Node, against git`, (status - 3 * node) / git, {
    column: "`status`",
    atMost: 5,
    detail: `git: ${ms(git)}`,
  });
}

export default async function ({ quick, row = "" }) {
  for (const [label, { size = 200, text, prepare }] of Object.entries(CASES)) {
    if (!label.includes(row)) continue;
    const path = backgroundPath(0);
    const agent = await new Agent(sourceRepository(size, text && { [path]: text() }), "one").begin();
    await prepare?.(agent, quick);
    const times = await inTurn(3, {
      Edit: (round) => hooksOf(agent.edit(path, `line ${round};`, "edited;")),
      Command: () => hooksOf(agent.shell("npm test")),
      "`status`": () => kiwiMs(agent, "status"),
      "`diff`": () => kiwiMs(agent, "diff"),
    });
    times["`commit`"] = await kiwiMs(agent, "commit", "-m", "work", "--uncertain", "include");
    times["Slowest hook"] = agent.slowestMs;
    const { node, ...each } = times;
    for (const [column, time] of Object.entries(each)) report(label, time / node, { column });
  }
  if (UNIGNORED.includes(row)) await unignoredFiles(quick);
}
