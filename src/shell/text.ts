/** Text that may be known only in part. */

/** Stands for text that only running the command would tell. The rest of its word stays usable. */
export const UNKNOWN = "\uffff";

/** What a command prints or a file holds. It is worked out only if it is used. */
export type Text = () => string | Buffer;

export const EMPTY: Text = () => "";

export function read(text: Text | undefined): string {
  const value = text?.() ?? UNKNOWN;
  return typeof value === "string" ? value : new TextDecoder("utf-8", { ignoreBOM: true }).decode(value);
}
