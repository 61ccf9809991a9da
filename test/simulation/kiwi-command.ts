/** Runs the text of a kiwi command through the library, so that a command from a reply runs as it was offered. */
import { parseArgs } from "node:util";
import { KiwiError } from "../../src/core/errors.js";
import { type KiwiClient, openClaims } from "../../src/library.js";
import { PERSON } from "./checker.js";
import type { Copy } from "./project.js";

const OPTIONS = {
  message: { type: "string", short: "m" },
  by: { type: "string", multiple: true },
  uncertain: { type: "string" },
  version: { type: "string" },
  list: { type: "boolean" },
  show: { type: "boolean" },
} as const;

export type KiwiCommand = ReturnType<typeof parseCommand>;

export function parseCommand(text: string) {
  const args = (text.match(/'[^']*'|"[^"]*"|\S+/g) ?? []).map((word) => word.replace(/^['"]|['"]$/g, ""));
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const [, verb, ...paths] = positionals;
  return { text, verb, paths: paths.length > 0 ? paths : undefined, ...values };
}

function runCommand(client: KiwiClient, { verb, paths, by, message = "work", ...flags }: KiwiCommand) {
  const options: any = { paths, by: by?.length === 1 ? by[0] : by, uncertain: flags.uncertain };
  if (verb === "commit") return client.commit(message, options);
  if (verb === "undo") return client.undo(options);
  if (flags.show) return client.showLost(options);
  if (flags.list) return client.versions(paths?.[0] ?? "");
  return flags.version ? client.restoreVersion(paths?.[0] ?? "", flags.version) : client.restore(options);
}

export async function withClient<T>(actor: string, { top }: Copy, work: (client: KiwiClient) => Promise<T>) {
  const client = openClaims({ root: top, actor: actor === PERSON ? "user:person" : actor });
  try {
    return await work(client);
  } finally {
    await client.close();
  }
}

/** Gives the command's reply, or the error with which it stopped. */
export async function tryCommand(actor: string, copy: Copy, command: KiwiCommand) {
  try {
    return { reply: (await withClient<unknown>(actor, copy, (client) => runCommand(client, command))) as any };
  } catch (error) {
    if (error instanceof KiwiError) return { error };
    throw error;
  }
}
