/** Reads what the client wrote: its pid and the agent's name, `umask` and `pwd`, then `export -p`, then the payload. */

export interface Call {
  client: number;
  agent: string;
  umask: number;
  cwd: string;
  env: Record<string, string>;
  payload: string;
}

const HEAD = /^(\d+) ([^\n]*)\n([0-7]+)\n(\/.*)\n$/s;
/** Dash quotes with '...', Bash with "..." or $'...', and others leave simple values bare. */
const PIECE = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\$'((?:[^'\\]|\\.)*)'|\\(.)|([^\s'"\\$()])/gs;
const EXPORT = new RegExp(`(?:export|declare -x) ([^\\s=]+)(=(?:${PIECE.source})*)?\\n`, "gsy");
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", E: "\x1b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** `undefined` unless all of it is there and is understood. */
export function parseCall(bytes: Buffer): Call | undefined {
  const headEnd = bytes.indexOf(0);
  const exportsEnd = bytes.indexOf(0, headEnd + 1);
  if (exportsEnd === -1 || bytes.indexOf(0, exportsEnd + 1) !== bytes.length - 1) return undefined;
  const [, client, agent = "", umask = "", cwd] = HEAD.exec(bytes.toString("utf8", 0, headEnd)) ?? [];
  const env = parseExports(bytes.toString("latin1", headEnd + 1, exportsEnd));
  if (!cwd || !env) return undefined;
  const payload = bytes.toString("utf8", exportsEnd + 1, bytes.length - 1);
  return { client: Number(client), agent, umask: Number.parseInt(umask, 8), cwd, env, payload };
}

/** `text` has one character for each byte, since a shell may escape the bytes of a character one by one. */
function parseExports(text: string): Record<string, string> | undefined {
  const env: Record<string, string> = {};
  let length = 0;
  for (const [line, name = "", value] of text.matchAll(EXPORT)) {
    length += line.length;
    if (value !== undefined) env[name] = Buffer.from(unquoted(value.slice(1)), "latin1").toString();
  }
  return length === text.length ? env : undefined;
}

function unquoted(word: string): string {
  const unescaped = (_: string, code: string): string =>
    /\d/.test(code) ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code);
  return word.replace(
    PIECE,
    (_, single?: string, double?: string, dollar?: string, escaped?: string, bare = "") =>
      single ??
      double?.replace(/\\([$`"\\])/g, "$1") ??
      dollar?.replace(/\\([0-7]{1,3}|.)/gs, unescaped) ??
      escaped ??
      bare,
  );
}
