/** Cargo goes by relative paths and file times. In a shared output folder, it would take the checkout's build for its own. */
import { homedir } from "node:os";
import { join } from "node:path";
import { readText, upwardsFrom } from "../../workspace/stat.js";

const VARIABLES = {
  "target-dir": ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"],
  "build-dir": ["CARGO_BUILD_BUILD_DIR"],
};

/** The variables that send Cargo's output to `output`, wherever the user has chosen a folder for it. */
export function cargoVariables(top: string, env: NodeJS.ProcessEnv, output: string): NodeJS.ProcessEnv {
  const homes = [...upwardsFrom(top), env.HOME ?? homedir()].map((folder) => join(folder, ".cargo"));
  const settings = [...homes, ...(env.CARGO_HOME ? [env.CARGO_HOME] : [])]
    .flatMap((home) => ["config.toml", "config"].map((name) => readText(join(home, name))))
    .join("\n");
  const chosen = Object.entries(VARIABLES).flatMap(([setting, names]) =>
    settings.includes(setting) || names.some((name) => env[name]) ? names : [],
  );
  return Object.fromEntries(chosen.map((name) => [name, output]));
}
