// Builds the board as one document, so that it needs one route and works under any path prefix.
import { createHash } from "node:crypto";
import fs from "node:fs";
import { build } from "rolldown";

const SOURCE = "src/board/page";
const STYLES = ["theme", "layout", "controls", "claims", "timeline", "panels", "work"];

/** Writes the module that `#board` names. */
export async function buildBoard() {
  const { output } = await build({
    input: `${SOURCE}/main.tsx`,
    tsconfig: `${SOURCE}/tsconfig.json`,
    platform: "browser",
    output: { format: "iife", minify: true },
    write: false,
  });
  const script = output[0].code;
  const style = STYLES.map((name) => read(`styles/${name}.css`)).join("");
  const parts = {
    icon: `<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(read("icon.svg"))}">`,
    style: `<style>${style}</style>`,
    script: `<script>${script}</script>`,
  };
  const html = read("index.html").replace(/<!-- (\w+) -->/g, (_, name) => parts[name]);
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    "img-src data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");
  fs.mkdirSync("dist", { recursive: true });
  fs.writeFileSync(
    "dist/board.js",
    `export const html = ${JSON.stringify(html)};\nexport const policy = ${JSON.stringify(policy)};\n`,
  );
}

/** A browser turns CRLF into LF before it checks a hash. */
function read(file) {
  return fs.readFileSync(`${SOURCE}/${file}`, "utf8").replaceAll("\r\n", "\n");
}

function hashOf(text) {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}
