/** Shows a patch as `git diff` does: byte for byte in a pipe, and on a terminal in colour and through git's pager. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { tryGit } from "../git/run.js";
import { type Colour, coloured, printableLine, write } from "./output.js";

const LINE_COLOURS: Record<string, Colour> = { "+": "green", "-": "red", "@": "cyan" };

export async function showOnTerminal(patch: Buffer, cwd: string, { pager }: { pager: boolean }): Promise<void> {
  const hasColour =
    !process.env.NO_COLOR && tryGit(cwd, ["config", "--get-colorbool", "color.diff", "true"]) === "true\n";
  const text = forTerminal(patch, hasColour);
  const command = pager ? pagerCommand(cwd) : undefined;
  if (!command) return write(Buffer.from(text));
  // The same defaults as git's: quit if it fits on one screen, and show colours.
  const env = { LESS: "FRX", LV: "-c", ...process.env };
  const child = spawn(command, { shell: true, env, stdio: ["pipe", "inherit", "inherit"] });
  // Ctrl-C is the pager's to handle.
  process.on("SIGINT", () => {});
  child.stdin.on("error", () => {}).end(text);
  const [status] = await once(child, "close");
  const isMissing = status === 127 || (process.platform === "win32" && status !== 0);
  if (isMissing) write(Buffer.from(text));
}

/** Nothing in a file's lines can act on the terminal. */
export function forTerminal(patch: Buffer, hasColour: boolean): string {
  let inHeader = false;
  const lines = patch.toString().split("\n").slice(0, -1);
  return lines
    .map((line) => {
      inHeader = line.startsWith("diff ") || (inHeader && !line.startsWith("@@"));
      const colour = inHeader || line.startsWith("# ") ? "bold" : LINE_COLOURS[line.charAt(0)];
      const text = printableLine(line.replace(/\r$/, "^M"));
      return `${hasColour && colour ? coloured(text, colour) : text}\n`;
    })
    .join("");
}

function pagerCommand(cwd: string): string | undefined {
  const forDiff = tryGit(cwd, ["config", "--type=bool-or-str", "pager.diff"])?.trim();
  if (forDiff === "false") return undefined;
  const isNamed = forDiff && forDiff !== "true" && process.env.GIT_PAGER === undefined;
  const command = isNamed ? forDiff : tryGit(cwd, ["var", "GIT_PAGER"])?.trim();
  return command === "cat" ? undefined : command;
}
