import { codeOf } from "../errors.js";
import { printable } from "../printable.js";

export const EXIT = { held: 1, badInput: 2, unavailable: 3 } as const;

const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;

export type Colour = keyof typeof COLOURS;

let isListening = false;

/** Writes lines that are already safe for a terminal. */
export function print(lines: string[]): void {
  if (lines.length === 0) return;
  // A reader such as `head` that has seen enough is no error.
  if (!isListening)
    process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? undefined : EXIT.unavailable));
  isListening = true;
  process.stdout.write(`${lines.join("\n")}\n`);
}

export function printJson(body: unknown): void {
  print([printable(JSON.stringify(body))]);
}

/** A message for the person, on stderr. */
export function warn(message: string): void {
  process.stderr.write(`kiwi: ${printable(message)}\n`);
}

export function paint(text: string, colour: Colour | undefined, stream: NodeJS.WriteStream = process.stdout): string {
  return colour && stream.isTTY && stream.hasColors() ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text;
}
