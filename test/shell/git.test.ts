/** Commands that move HEAD, drop commits or take stashes, each checked against what git really does. */
import { utimesSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { offline } from "../../src/git/run.js";
import { changedBetween, foresee, inShort, lines, run, scratchRepositories, snapshot } from "./scratch.js";

const makeRepository = scratchRepositories(`
git init -q -b main; git config user.name test; git config user.email test@example.invalid
save() { echo "$1" >> "$2"; git add -A; git commit -qm "$1"; }
mkdir src; for f in a b c d src/e; do echo $f > $f.ts; done; echo .claude/worktrees > .gitignore; save base base.ts
git switch -qc feat; save feat-a a.ts; save feat-new new.ts
git switch -q main; save main-b b.ts; save main-c c.ts; git branch same
git switch -qc ahead; save ahead-e src/e.ts; git switch -q main
git remote add origin .; git fetch -q; git branch -qu origin/ahead; git update-ref refs/remotes/origin/theirs feat
echo one >> d.ts; git stash -q; echo two >> src/e.ts; echo two > loose.ts; git stash -qu
git config alias.co checkout; git config alias.undo '!git reset --hard HEAD~1'
`);

function stateOf(root: string) {
  const [branch, commits, stashes] = run(
    "git branch --show-current; echo /; git log --format='%H %s'; echo /; git stash list --format=%H",
    root,
  ).split("/");
  return { branch: branch.trim(), commits: lines(commits), stashes: lines(stashes), files: snapshot(root) };
}

describe.skipIf(process.platform === "win32")("against the real git", () => {
  test.each(
    lines(`
git switch feat
git switch main
git switch same
git switch -c fresh
git switch -c fresh feat
git switch --detach HEAD~1
git switch -
git switch theirs
git switch missing
git switch -C main HEAD~1
git checkout feat
git checkout -q -b fresh
git checkout HEAD~2
git checkout -t origin/theirs
git checkout a.ts
cd src && git co feat
git -C src checkout ahead --
git reset --hard HEAD~1
git reset --hard feat
git reset --hard origin/ahead
git reset --keep @^^
git reset --soft HEAD^
git reset HEAD~2
git reset HEAD~1 -- c.ts
git undo
git merge feat
git merge --squash feat
git merge --ff-only feat
git merge same
git merge
git pull
git pull --no-rebase origin feat
git pull --rebase
git rebase ahead
git rebase HEAD~1
git rebase --onto HEAD~2 HEAD~1
git revert --no-edit HEAD~1
git revert -n HEAD~2..HEAD
git cherry-pick feat
git cherry-pick main..feat
git commit --amend -m other
git commit --amend --dry-run
git commit --allow-empty -m mine && git commit --allow-empty --amend -m again
git commit --allow-empty -m mine && git reset --soft HEAD~1
git commit --allow-empty -m mine && git reset --soft HEAD~2
git stash pop
git stash pop 1
git stash drop -q 'stash@{1}'
git stash drop; git stash drop
git stash clear
git stash pop 5
git stash && git stash pop
git stash list; git stash show -p; git branch other; git fetch; git log -3
`),
  )("%s", async (command) => {
    const root = makeRepository();
    const before = stateOf(root);
    const effects: any[] = foresee(command, root);
    run(`git status; ${command}`, root);
    const after = stateOf(root);
    const all = (kind: string, field: string) =>
      effects.flatMap((effect) => (effect.kind === kind && effect[field]) || []);
    const rewritten = new Set(all("move-head", "paths").map((path) => relative(root, path)));
    const changed = changedBetween(before.files, after.files);
    // A rebase also rewrites the files of the commits that it replays, and leaves them as they were.
    if (command.includes("--onto")) changed.add("c.ts");
    expect(rewritten).toEqual(changed);

    const [branch] = all("move-head", "branch");
    if (after.branch) expect(branch ?? before.branch).toBe(after.branch);
    expect(branch !== undefined).toBe(after.branch !== before.branch);

    const subjects = after.commits.map((line) => line.slice(41));
    const gone = before.commits.filter((line) => after.branch === before.branch && !subjects.includes(line.slice(41)));
    expect(all("drop-commits", "commits")).toEqual(gone.map((line) => line.slice(0, 40)));
    expect(all("take-stash", "stashes")).toEqual(before.stashes.filter((id) => !after.stashes.includes(id)));
  });
});

async function foreseeAfter(setup: string, command: string) {
  const root = makeRepository();
  run(setup, root);
  const effects: any[] = foresee(command, root);
  return { root, effects, short: inShort(effects, root) };
}

test("a rebase rewrites the files of both sides, and drops no commit that it replays", async () => {
  const { effects, short } = await foreseeAfter("", "git rebase feat");
  expect(short).toEqual(["~a.ts", "~b.ts", "~c.ts", "~new.ts"]);
  expect(effects).toHaveLength(1);
});

test.each([
  ["", "git rebase --autostash ahead", true],
  ["git config rebase.autoStash true", "git rebase ahead", true],
  ["git config rebase.autoStash true", "git pull --rebase", true],
  ["git config rebase.autoStash true; git config pull.rebase true", "git pull", true],
  ["", "git -c rebase.autoStash=true rebase ahead", true],
  ["git config merge.autoStash true", "git merge feat", true],
  ["git config rebase.autoStash true", "git rebase --no-autostash ahead", false],
  ["git config rebase.autoStash true", "git merge feat", false],
  ["", "git rebase ahead", false],
])("after %j, %j stashes changes: %s", async (setup, command, stashes) => {
  const { short } = await foreseeAfter(`echo x >> d.ts; ${setup}`, command);
  expect(short.includes("!d.ts")).toBe(stashes);
});

test("a pop takes no older entry if the same line has made one", async () => {
  const { effects } = await foreseeAfter("echo x >> d.ts", "git stash && npm test; git stash pop");
  expect(effects).toMatchObject([{ kind: "discard", stash: true, byName: false }]);
});

test.each([
  ["git checkout -- a.ts", true],
  ["git restore ./a.ts", true],
  ["git checkout -- .", false],
  ["git restore *.ts", false],
  ["git reset --hard", false],
])("%j discards by name: %s", async (command, byName) => {
  expect((await foreseeAfter("echo x >> a.ts", command)).effects).toMatchObject([{ kind: "discard", byName }]);
});

test.each([
  ["git clean -ffdx", ["!.claude"]],
  ["git clean -fdx", []],
  ["rm -rf .claude/worktrees", ["-.claude/worktrees"]],
  ["git worktree remove --force w", ["!.claude/worktrees/w/a.ts"]],
  ["git worktree remove w", []],
])("with a worktree inside the copy, %j reaches %j", async (command, expected) => {
  const { short } = await foreseeAfter(
    "git worktree add .claude/worktrees/w; echo x >> .claude/worktrees/w/a.ts",
    command,
  );
  expect(short.map((path) => path.replace(/^(!\.claude)\/worktrees$/, "$1"))).toEqual(expected);
});

test.each([
  "git commit -m x",
  "git commit -am x",
  "git add -A && git commit -m x",
  "git add src && git commit -m x",
  "git commit -m x a.ts",
  "git reset -q && git add a.ts && git commit -m x",
  "echo x > made.ts && git add . && git commit -m x",
])("%j takes the files that git commits", async (command) => {
  const setup = "for f in a b src/e untracked; do echo x >> $f.ts; done; git add b.ts";
  const { root, effects } = await foreseeAfter(setup, command);
  const committed = lines(run(`(${command}) > /dev/null; git show --name-only --format=`, root));
  expect(
    effects
      .at(-1)
      .paths.map((path: string) => relative(root, path))
      .sort(),
  ).toEqual(committed);
});

test("asking git writes nothing, even when the index is stale", async () => {
  const root = makeRepository();
  run("echo x >> d.ts; git config rebase.autoStash true", root);
  utimesSync(join(root, "a.ts"), 1, 1);
  const before = snapshot(root, { withGit: true });
  for (const command of lines(`
git stash; git switch feat; git merge main; git cherry-pick ahead
git rebase feat; git pull; git revert HEAD; git stash pop
git add -A; git commit --amend; git reset --hard feat; git clean -ffdx
git diff --name-only | xargs rm; git ls-files -m | xargs git checkout feat --`)) {
    expect(foresee(command, root)).not.toEqual([]);
  }
  expect(snapshot(root, { withGit: true })).toEqual(before);
});

test("asking git fetches nothing into a partial clone", async () => {
  const root = makeRepository();
  run('git config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$PWD" partial', root);
  const clone = join(root, "partial");
  const before = snapshot(clone, { withGit: true });
  await offline(async () => {
    const [write]: any[] = foresee("git show origin/feat:new.ts > a.ts", clone);
    write.content();
  });
  expect(snapshot(clone, { withGit: true })).toEqual(before);
});
