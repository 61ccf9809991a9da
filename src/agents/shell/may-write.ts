const HARMLESS = />&[\d-](?![^\s;&|)])|> ?\/dev\/null(?![^\s;&|)])|\b(?:npm|pnpm|yarn|bun|pip3?) install\b/g;
const WRITER = />|(?<![\w.-])(?:rm|unlink|mv|cp|install|ln|tee|truncate|touch|dd)(?![\w./-])/;

/** Each pair is suspect only when both halves occur. */
const PAIRS: [RegExp, RegExp][] = [
  [/\b(?:g?sed|perl|ruby|g?awk)\b/, /\s-[\w-]{0,20}i/i],
  [/\bgit\b/, /\b(?:reset|stash|checkout|restore|switch|clean|commit)\b/],
  // Variables and braces can spell a program's name in pieces.
  [/\$/, /=|\bfor\b|\(\s*\)|\bfunction\b|sh\s/],
  [/\{/, /,|\.\./],
];

/** A quick look that needs no parser. When it says no, `shellEffects` finds nothing. */
export function mayWrite(command: string): boolean {
  if (/\$['"]/.test(command)) return true;
  const text = command.replace(HARMLESS, " ").replace(/\\\n|["'\\]/g, "");
  return WRITER.test(text) || PAIRS.some(([first, second]) => first.test(text) && second.test(text));
}
