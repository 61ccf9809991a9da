const HARMLESS = />&[\d-](?![^\s;&|)])|> ?\/dev\/null(?![^\s;&|)])|\b(?:npm|pnpm|yarn|bun|pip3?) install\b/g;
const WRITER = />|(?<![\w.-])(?:rm|unlink|mv|cp|install|ln|tee|truncate|touch|dd|patch|-delete)(?![\w./-])/;

/** A pair is suspect only when both halves occur. */
type Pair = [RegExp, RegExp];

const WRITING_FORMS: Pair[] = [
  [/\b(?:g?sed|perl|ruby|g?awk)\b/, /\s-[\w-]{0,20}i/i],
  [/\bgit\b/, /\b(?:reset|stash|checkout|restore|switch|clean|commit|apply|remove|autostash|rebase)\b/],
];

/** Variables and braces can spell a program's name in pieces, and a shell can read it from its input. */
const DISGUISES: Pair[] = [
  [/\$/, /=|\bfor\b|\(\s*\)|\bfunction\b|sh\s/],
  [/\{/, /,|\.\./],
  [/[|<]/, /(?<![\w.-])(?:ba|da|z|k)?sh\b/],
];

/** A quick look that needs no parser. When it says no, `shellEffects` finds nothing. */
export function mayWrite(command: string): boolean {
  return /\$['"]/.test(command) || suspects(command, [...WRITING_FORMS, ...DISGUISES]);
}

/** Whether something that writes is there in plain words. */
export function namesWriter(command: string): boolean {
  return suspects(command, WRITING_FORMS);
}

function suspects(command: string, pairs: Pair[]): boolean {
  const text = command.replace(HARMLESS, " ").replace(/\\\n|["'\\]/g, "");
  return WRITER.test(text) || pairs.some(([first, second]) => first.test(text) && second.test(text));
}
