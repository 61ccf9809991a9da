import { mayWrite } from "./may-write.js";

/** What a command will do to files. Every path is absolute. */
export type Effect =
  /** A file is created or changed. `whole`: its content is replaced without regard to what is there. */
  | { kind: "write"; path: string; whole: boolean }
  /** A file or folder is deleted, or with `moved` lives on elsewhere. */
  | { kind: "remove"; path: string; moved?: boolean }
  /** A git command throws away or stashes the uncommitted changes of these files. An ignored folder counts as one. */
  | { kind: "discard"; paths: string[]; command: string }
  /** `git commit` takes these files along. */
  | { kind: "commit"; paths: string[] };

/**
 * Predicts what a shell command will write, without running it. Never rejects: what cannot be understood yields nothing.
 * The parser and the pattern libraries load only for a command that needs them, as a hook's time is mostly start-up.
 */
export async function shellEffects(command: string, cwd: string): Promise<Effect[]> {
  if (!mayWrite(command)) return [];
  const { predict } = await import("./predict.js");
  return predict(command, cwd);
}
