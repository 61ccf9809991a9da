/** Runs and judges `kiwi commit --branch`, `pull` and `try`. Other scripts do without them, so they keep their counts. */
import { isDeepStrictEqual } from "node:util";
import { KiwiError } from "../../src/core/errors.js";
import { chance } from "../faults/chance.js";
import { KIWI } from "../support/processes.js";
import { among } from "./checker.js";
import { isBalanced, wordsIn } from "./code.js";
import type { Deed, Line } from "./facts.js";
import { withClient } from "./kiwi-command.js";
import { FILES, type Tree } from "./project.js";
import { AGENTS, scriptFor } from "./script.js";
import type { Simulation } from "./simulation.js";

const MAY_STOP = {
  commit: /^(nothing to commit|cannot be separated|some changes build on|the changes do not merge|already claimed)/,
  pull: /^(uncommitted changes conflict|a local commit conflicts|an edit is under way|already claimed)/,
};

const wordsOf = (tree: Tree) => new Set(FILES.flatMap((path) => wordsIn(tree[path])));

/** An ordinary script, in which agents put their work on branches and pull, in place of `kiwi commit`. */
export function shippingScript(seed: number, length: number) {
  const { oneIn, pick } = chance(-seed);
  return scriptFor(seed, length).map((step) =>
    step.who < AGENTS && (step.move === "kiwi commit" || oneIn(6))
      ? { ...step, move: pick(["branch", "branch", "branch", "pull", "pull", "pull", "try"]) }
      : step,
  );
}

export async function runShipping(simulation: Simulation, deed: Deed, text: string) {
  const { project, checker, referee, counts, trace } = simulation;
  const { actor, copy } = deed;
  const [, verb = "", , name = ""] = text.split(" ");
  const fault = (what: string) => referee.faults.push(`kiwi ${verb} ${what}`);
  const state = () => ({
    head: project.head(copy),
    working: project.working(copy),
    index: project.shell(copy, "git ls-files -s").output,
  });
  const before = state();
  const own = checker.certainWords(copy, FILES, among([actor]));
  const others = checker.certainWords(copy, FILES, (agent) => !among([actor])(agent));
  const requireUnchanged = () => isDeepStrictEqual(state(), before) || fault("changed what it must leave");

  if (verb === "try") {
    const command = `"${process.execPath}" "${KIWI}" try --by ${actor} -- sh -c 'cat ${FILES.join(" ")} 2>&-; true'`;
    const { ok, output, errors } = project.shell(copy, command, { env: { TMPDIR: project.folder } });
    const seen = new Set(wordsIn(output));
    requireUnchanged();
    if (!ok)
      return void (
        /cannot be separated|fits nobody|nobody/.test(errors) || fault(`stopped for no good reason: ${errors}`)
      );
    counts.tries++;
    if (own.some((word) => !seen.has(word)) || others.some((word) => seen.has(word)))
      fault(`ran on other lines: ${output}`);
    return;
  }

  const exists = project.shell(copy, `git rev-parse -q --verify ${name}`).ok;
  const onBranch = exists ? project.head(copy, name) : before.head;
  const inHistory = (revision = name) =>
    new Set(wordsIn(project.shell(copy, `git log -p -m --format= ${revision}`).output));
  try {
    await withClient<unknown>(actor, copy, (client) =>
      verb === "pull"
        ? client.pull({ remote: ".", branch: name })
        : client.commit("work", { branch: name, uncertain: "skip" }),
    );
  } catch (error) {
    if (!(error instanceof KiwiError)) throw error;
    trace.push(`    kiwi: ${error.message}`);
    requireUnchanged();
    if (!MAY_STOP[verb].test(error.message)) fault(`stopped for no good reason: ${error.message}`);
    return;
  }

  if (verb === "commit") {
    counts.branchCommits++;
    requireUnchanged();
    const [had, has] = [wordsOf(onBranch), wordsOf(project.head(copy, name))];
    const came = [...has].flatMap((word) => (had.has(word) ? [] : (checker.lines.get(word) ?? [])));
    // A line of HEAD that the branch had dropped may come back to it.
    const earlier = inHistory(`${name}~`);
    const isNew = ({ word }: Line) => !(checker.isInHead(copy, word) && earlier.has(word));
    referee.requireAuthor([actor], came.filter(isNew), "a branch holds another's line");
    for (const line of came) line.branch = name;
    const left = own.filter((word) => !has.has(word) && (checker.lines.get(word)?.branch ?? name) === name);
    if (left.length > 0) fault(`left its author's lines: ${left}`);
    return;
  }

  const after = state();
  if (!isDeepStrictEqual(after.head, before.head)) counts.pulls++;
  const [oldHead, oldFiles, head, files] = [before.head, before.working, after.head, after.working].map(wordsOf);
  // A line goes if upstream took it in and then changed it.
  const history = inHistory();
  const gone = [...oldFiles].filter((word) => !oldHead.has(word) && !files.has(word) && !history.has(word));
  const missing = [...head].filter((word) => !oldHead.has(word) && !files.has(word) && !history.has(word));
  const back = [...files].filter((word) => !oldFiles.has(word) && (oldHead.has(word) || !head.has(word)));
  if (gone.length + missing.length + back.length > 0)
    fault(`dropped or invented lines: ${[gone, missing, back].join(" / ")}`);
  for (const path of FILES) {
    const isSound = [before.head, before.working, after.head].every((tree) => isBalanced(tree[path]));
    if (isSound && !isBalanced(after.working[path]))
      fault(`split a block: ${path} ${JSON.stringify(after.working[path])}`);
    const count = (tree: Tree, word: string) => wordsIn(tree[path]).filter((each) => each === word).length;
    const doubled = wordsIn(after.working[path]).filter(
      (word) => count(after.working, word) > Math.max(count(before.working, word), count(after.head, word)),
    );
    if (doubled.length > 0)
      fault(
        `doubled a line: ${doubled} ${JSON.stringify([before.head[path], before.working[path], after.head[path], after.working[path]])}`,
      );
  }
  for (const word of history) Object.assign(checker.lines.get(word) ?? {}, { isCommitted: true });
  referee.observe({ ...deed, runsGit: true });
}
