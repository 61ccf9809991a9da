import fc from "fast-check";

export const RUNS = { seed: 5, numRuns: process.env.KIWI_TORTURE ? 100_000 : 2000 };

const PROGRAMS = String.raw`rm mv cp tee touch truncate unlink install ln dd sed gsed perl ruby awk gawk git cd echo
  /bin/rm r\m "r"m $'\x72m' {r,}m $a$b eval env sudo sh npm find xargs patch cat`;
const WORDS = String.raw`a.ts src out/ -i -pi -I --in-place inplace -e -c -f -rf -t -- . of=b.ts *.ts {a,b} ~ $a '' x
  -delete reset --hard restore > >> 2>&1 >&2x >/dev/null >/dev/null/../../x <> <<EOF ( ) $( " ' \ [ ] { } % =`;
const pick = (text: string) => fc.constantFrom(...text.split(/\s+/));

const simpleCommands = fc
  .tuple(pick(PROGRAMS), fc.array(fc.oneof(pick(WORDS), pick(WORDS), pick(PROGRAMS)), { maxLength: 5 }))
  .map(([program, words]) => [program, ...words].join(" "));

/** Text close to real commands, well formed or not. */
export const commandLines = fc
  .array(fc.tuple(fc.constantFrom(";", " && ", "|", "\n", " || ", "; a=r; b=m; "), simpleCommands), { maxLength: 3 })
  .map((parts) => `:${parts.flat().join("")}`);
