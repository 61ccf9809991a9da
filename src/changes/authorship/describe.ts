/** Changed lines as text. */
import { isText } from "./lines.js";
import type { Line, Stamp, Weave } from "./weave.js";

/** The picked marks as `-12: text` and `+12: text`, numbered as in the file, in at most about `limit` characters. */
export function describe(
  weave: Weave,
  picks: (stamp: Stamp, line: Line) => boolean,
  limit = Number.POSITIVE_INFINITY,
): string {
  let description = "";
  let number = 1;
  for (const line of weave) {
    const { text, added, removed } = line;
    const sign = removed && picks(removed, line) ? "-" : added && picks(added, line) ? "+" : "";
    if (sign && description.length > limit) return `${description}…\n`;
    if (sign && isText(text)) {
      const shown = Buffer.from(text.slice(0, limit), "latin1").toString();
      description += `${sign}${number}: ${shown.replace(/\r?\n$/, "")}\n`;
    } else if (sign && text !== "mode 100644") {
      description += `${sign}(${{ m: text, b: "content that is not text" }[text.charAt(0)] ?? "no last newline"})\n`;
    }
    if (!removed && isText(text)) number++;
  }
  return description;
}
