/** A list of paths on standard input. Where a line can be read in two ways, both are checked: "free" must be sure. */
import { isAbsolute, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { badInput } from "../core/errors.js";
import { resolvePath } from "../workspace/paths.js";
import { statOf } from "../workspace/stat.js";
import type { Session } from "./session.js";

export async function readPathList({ workspace, locate }: Session, { z }: { z?: boolean }): Promise<string[]> {
  const input = await text(process.stdin);
  const lookAt = (path: string): ReturnType<typeof statOf> => statOf(resolve(workspace.root, path), { follow: false });
  const canBeClaimed = (path: string): boolean => {
    try {
      return Boolean(resolvePath(workspace, path));
    } catch {
      return false;
    }
  };
  return (z ? splitAtNul(input) : splitLines(input)).flatMap((typed) => {
    const path = locate(typed);
    const stats = lookAt(path);
    // A link that leads outside the workspace is no reason to give up on the whole list.
    if (stats?.isSymbolicLink() && !canBeClaimed(path)) return [];
    // git lists paths from the root, wherever it is run.
    return !stats && path !== typed && !isAbsolute(typed) && lookAt(typed) && canBeClaimed(typed)
      ? [path, typed]
      : path;
  });
}

function splitAtNul(input: string): string[] {
  if (input.endsWith("\n") && !input.includes("\0"))
    throw badInput("invalid list", "with -z, paths end in NUL, and these end in a line break");
  return input.split("\0").filter(Boolean);
}

function splitLines(input: string): string[] {
  const lines = input.split(/\r\n|\r|\n/).filter((line) => line.trim() !== "");
  // git quotes unusual names, and the quoted form would look like a free path.
  const quoted = lines.find((line) => /^".*\\.*"$/.test(line));
  if (quoted) throw badInput("quoted path", `${quoted} looks quoted by git: give -z to both git and kiwi`);
  // Space around a name is most likely padding, but may be part of it.
  return lines.flatMap((line) => (line === line.trim() ? line : [line, line.trim()]));
}
