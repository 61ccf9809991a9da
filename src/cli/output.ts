import fs from "node:fs";
import { bestEffort } from "../attempt.js";
import { codeOf } from "../core/errors.js";
import { printable } from "../printable.js";

export const EXIT = { held: 1, badInput: 2, unavailable: 3 } as const;

const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;

/** Standard output or standard error. */
export type Descriptor = 1 | 2;

export type Colour = keyof typeof COLOURS;

let hasStream = false;

/** Writes lines that are already safe for a terminal. */
export function print(lines: string[]): void {
  if (lines.length > 0) write(Buffer.from(`${lines.join("\n")}\n`));
}

export function write(text: Buffer): void {
  // Setting up `process.stdout` takes milliseconds, which a short answer to a script can do without.
  const written = hasStream || isTerminal(1) ? 0 : (bestEffort(() => fs.writeSync(1, text)) ?? 0);
  if (written === text.length) return;
  // A reader such as `head` that has seen enough is no error.
  if (!hasStream)
    process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? undefined : EXIT.unavailable));
  hasStream = true;
  process.stdout.write(text.subarray(written));
}

/** A line of a file, which keeps its tabs. */
export function printableLine(line: string): string {
  return line.split("\t").map(printable).join("\t");
}

export function printJson(body: unknown): void {
  print([printable(JSON.stringify(body))]);
}

/** A message for the person, on stderr. */
export function warn(message: string): void {
  writeError(`kiwi: ${printable(message)}\n`);
}

/** Where a sandbox keeps Node from asking what kind of socket it has, `process.stderr` silently drops everything. */
export function writeError(text: string): void {
  const bytes = Buffer.from(text);
  const written = isTerminal(2) ? 0 : (bestEffort(() => fs.writeSync(2, bytes)) ?? 0);
  if (written < bytes.length) process.stderr.write(bytes.subarray(written));
}

export function paint(text: string, colour: Colour | undefined, fd: Descriptor = 1): string {
  const stream = colour && isTerminal(fd) ? process[fd === 1 ? "stdout" : "stderr"] : undefined;
  return colour && stream?.isTTY && stream.hasColors() ? coloured(text, colour) : text;
}

export function coloured(text: string, colour: Colour): string {
  return `\x1b[${COLOURS[colour]}m${text}\x1b[0m`;
}

/** Whether output goes to a screen. */
export function isScreen(): boolean {
  return isTerminal(1) && process.stdout.isTTY === true;
}

const terminals: Partial<Record<Descriptor, boolean>> = {};

function isTerminal(fd: Descriptor): boolean {
  terminals[fd] ??= fs.fstatSync(fd).isCharacterDevice();
  return terminals[fd];
}
