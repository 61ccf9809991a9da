import { type ParseError, type ParseOptions, parse } from "jsonc-parser";

/** What people put in JSON files that is not JSON. Each agent bears a different part of it. */
const EXTRAS = {
  comments: (text: string): boolean => failsUnder(text, { allowTrailingComma: true, disallowComments: true }),
  "trailing commas": (text: string): boolean => failsUnder(text, {}),
  "a byte order mark": (text: string): boolean => text.startsWith("\ufeff"),
};

export type Extra = keyof typeof EXTRAS;

/** The first of these that an otherwise valid file has. */
export function extraIn(text: string, extras: Extra[]): Extra | undefined {
  return failsUnder(text, { allowTrailingComma: true }) ? undefined : extras.find((extra) => EXTRAS[extra](text));
}

function failsUnder(text: string, options: ParseOptions): boolean {
  const errors: ParseError[] = [];
  parse(text.trimStart(), errors, options);
  return errors.length > 0;
}
