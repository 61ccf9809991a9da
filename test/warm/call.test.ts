import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { parseCall } from "../../src/warm/call.js";

const ODD = {
  EMPTY: "",
  QUOTES: `it's "$HOME" \`x\` \\ \\n \\" !`,
  LINES: "a\nexport B='c'\n",
  CONTROL: "\x1b[1m\t\x01 é 日本",
};
const SHELLS = [["dash"], ["bash"], ["bash", "--posix"], ["busybox", "sh"]].filter(
  ([shell]) => !spawnSync(shell!, ["--version"]).error,
);

test.each(SHELLS.map((argv) => [argv]))("the environment is read as %s prints it", ([shell, ...flags]) => {
  const script = `printf '7 claude\\n0027\\n/a\\nb\\n\\0'; export UNSET; export -p; printf '\\0{"é"}\\0'`;
  const env = { PATH: process.env.PATH, ...ODD };
  const { stdout } = spawnSync(shell!, [...flags, "-c", script], { env, stdio: ["ignore", "pipe", "pipe"] });

  const call = parseCall(stdout);

  expect(call).toMatchObject({ client: 7, agent: "claude", umask: 0o27, cwd: "/a\nb", env: ODD, payload: '{"é"}' });
  expect(call!.env).not.toHaveProperty("UNSET");
  expect(parseCall(stdout.subarray(0, -1))).toBeUndefined();
});

test("an environment that is printed in an unknown way is not guessed at", () => {
  expect(parseCall(Buffer.from("7 claude\n0022\n/\n\0export -T PATH path=( /bin )\n\0{}\0"))).toBeUndefined();
});
