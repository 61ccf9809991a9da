import { join, resolve } from "node:path";
import { readText } from "../workspace/stat.js";
import { entriesOf, type GitOptions, git as gitOrThrow, tryGit } from "./run.js";

/** A rename shows as both of its ends. Moving a submodule's pointer takes along none of the work inside it. */
const DIFF = ["diff", "--cached", "--name-only", "-z", "--no-renames", "--no-relative", "--ignore-submodules=all"];

/** The files that the commit being made changes, as absolute paths. What a merge only carries is left out. */
export function stagedFiles(cwd: string, env?: NodeJS.ProcessEnv): string[] {
  const git = (...args: string[]): string | undefined => tryGit(cwd, args, { env, inheritRepository: true });
  const required = (...args: string[]): string => gitOrThrow(cwd, args, { env, inheritRepository: true });
  const [top = "", mergeHead = ""] = required("rev-parse", "--show-toplevel", "--git-path", "MERGE_HEAD").split("\n");
  let files = entriesOf(required(...DIFF));
  const merged = readText(resolve(cwd, mergeHead))?.match(/\S+/g) ?? [];
  // AUTO_MERGE is what git made of both sides by itself. Older versions of git do not keep it.
  for (const source of merged.length > 0 ? [...merged, "AUTO_MERGE"] : []) {
    const output = git(...DIFF, "--end-of-options", source, "--");
    const differing = new Set(entriesOf(output));
    if (output !== undefined) files = files.filter((file) => differing.has(file));
  }
  return files.map((file) => join(top, file));
}

/** The files that are staged or unmerged, from the top. */
export function stagedPaths(top: string): string[] {
  return entriesOf(tryGit(top, DIFF));
}

/** For each staged file, its added and removed lines as `+text` and `-text`, without the white space around the text. */
export function stagedLines(top: string, options: GitOptions = {}): Map<string, Set<string>> {
  const args = ["diff", "--cached", "--raw", "-z", "-p", "-U0", "--no-color", "--no-ext-diff", "--no-textconv"];
  // An unmerged file would have a name and no patch.
  const files = ["--no-renames", "--no-relative", "--ignore-submodules=all", "--diff-filter=u"];
  const output = gitOrThrow(top, [...args, ...files], options);
  // First come the names, each after its status. Then come the patches, in the same order.
  const [names = "", patches = ""] = output.split(/\0\0(.*)/s);
  const paths = names.split("\0").filter((_, position) => position % 2 === 1);
  // A file that becomes a link, or the reverse, has two patches under one heading.
  const headingOf = (section = ""): string => section.slice(0, section.indexOf("\n"));
  const sections = `\n${patches}`
    .split("\ndiff --git ")
    .filter((section, position, all) => position > 0 && headingOf(section) !== headingOf(all[position - 1]));
  return new Map(
    paths.map((path, position) => {
      const hunks = sections[position]?.split(/^@@/m).slice(1).join("") ?? "";
      return [path, new Set([...hunks.matchAll(/^([+-])(.*)/gm)].map(([, sign, text = ""]) => sign + text.trim()))];
    }),
  );
}
