import type { Command } from "commander";
import { eventFilter } from "../../client/history.js";
import { resolvePath } from "../../workspace/paths.js";
import { withChanges } from "../changes.js";
import { eventLine } from "../event-line.js";
import type { Session } from "../session.js";
import { untilSignalled } from "../waiting.js";

interface Flags {
  resource?: string;
  follow?: boolean;
  by?: string;
  limit?: number;
}

export function addLog(program: Command): void {
  program
    .command("log")
    .description("show recent claims, refusals, releases and expiries, the latest last")
    .argument("[path]", "only events on this path, under it or above it")
    .option("--resource <name>", "only events on this resource")
    .option("-f, --follow", "keep showing events as they happen")
    .option("--by <actor>", "only what this actor did")
    .option("-n, --limit <count>", "how many past events (default: 100)", Number)
    .action((path: string | undefined, flags: Flags, command: Command) =>
      withChanges(command, async (changes, session) => {
        // Outside git, or without the right to write, the history is shown as it is.
        await changes.logLosses().catch(() => {});
        await showLog(session, path && session.locate(path), flags);
      }),
    );
}

async function showLog({ claims, workspace, report }: Session, path: string | undefined, flags: Flags): Promise<void> {
  const filter = { path, resource: flags.resource, actor: flags.by, limit: flags.limit };
  if (!flags.follow) {
    const events = await claims.history(filter);
    return report({ events }, () => events.toReversed().map((event) => eventLine(event)));
  }
  await untilSignalled(async (signal) => {
    const coming = await claims.events({ signal });
    const past = (await claims.history(filter)).reverse();
    const matches = eventFilter(workspace, { ...filter, path: path && resolvePath(workspace, path).path });
    for (const event of past) report(event, () => [eventLine(event)]);
    for await (const event of coming) {
      const isNew = event.id > (past.at(-1)?.id ?? 0) && matches(event);
      if (isNew || event.op === "reset") report(event, () => [eventLine(event)]);
    }
  });
}
