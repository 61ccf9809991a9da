import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { OUTSIDE } from "../../../core/actors.js";
import { some } from "../../../core/quoting.js";
import { printable } from "../../../printable.js";
import type { AgentStatus, Status } from "../../../work/api.js";
import { type Author, type AuthoredFile, authorsIn, filterAuthors } from "../data/authors.js";
import type { Filter } from "../data/filter.js";
import { fileTags, type TagText } from "../data/tags.js";
import { Actor, Path, Tag, Tags } from "./labels.js";
import { Panel, useFirst } from "./panel.js";
import { age, count, number, prose } from "./words.js";

const TONES: Record<AgentStatus["state"], TagText["tone"]> = {
  working: "green",
  waiting: "amber",
  idle: "",
  ended: "outline",
};

interface Props {
  /** Absent until the first answer. */
  status: Status | undefined;
  /** Why the latest request for it failed. */
  failure: string | undefined;
  filter: Filter;
  now: number;
}

export function Here({ status, failure, filter, now }: Props): VNode {
  const all = useMemo(() => (status ? authorsIn(status) : []), [status]);
  const authors = filterAuthors(all, filter);
  const [shown, more] = useFirst(authors, 8, "author");
  const present = all.filter(({ agent }) => agent && agent.state !== "ended").length;
  const problems = [...(failure ? [`This list is not up to date: ${failure}`] : []), ...(status?.problems ?? [])];
  const [shownProblems, moreProblems] = useFirst(problems, 2, "problem");
  const nobody = status?.worktrees.length
    ? "No agents, and no uncommitted work. After kiwi init, agents appear here as they start."
    : "Agents and their work are shown when the server runs at the top of a git repository.";
  return (
    <Panel
      id="here"
      title="Who is here"
      aside={
        status &&
        all.length > 0 && (
          <p class="summary">
            {count(present, "agent")}, {count(status.changes.length, "uncommitted file")}
          </p>
        )
      }
      isLoading={!status && !failure}
      emptyText={status && authors.length === 0 && nobody}
      footer={[
        ...shownProblems.map((problem) => (
          <p key={problem} class="footnote">
            {prose(problem)}
          </p>
        )),
        moreProblems,
      ]}
    >
      <ul>
        {shown.map((author) => (
          <AuthorRow key={author.actor} author={author} now={now} />
        ))}
      </ul>
      {more}
    </Panel>
  );
}

function AuthorRow({ author: { actor, agent, files }, now }: { author: Author; now: number }): VNode {
  const [shown, more] = useFirst(files, 3, "file");
  return (
    <li class="author">
      <div>
        <p>
          <Actor name={actor} />{" "}
          {agent && (
            <Tag
              text={agent.needs ? `needs ${agent.needs}` : agent.state}
              tone={agent.needs ? "amber" : TONES[agent.state]}
            />
          )}
        </p>
        <p class="muted whereabouts">
          {agent ? whereabouts(agent, now) : actor === OUTSIDE && "a person, or a tool without hooks"}
        </p>
      </div>
      <div>
        {files.length === 0 && <p class="muted">No uncommitted work</p>}
        <ul>
          {shown.map((file) => (
            <FileRow key={`${file.worktree} ${file.certain} ${file.path}`} file={file} />
          ))}
        </ul>
        {more}
      </div>
    </li>
  );
}

function FileRow({ file }: { file: AuthoredFile }): VNode {
  const { path, added, removed } = file;
  return (
    <li class="file">
      <div class="what">
        <Path path={path} />
        <Tags tags={fileTags(file)} />
      </div>
      <p class="lines">
        {added > 0 && <span class="added">+{number(added)}</span>}{" "}
        {removed > 0 && <span class="removed">−{number(removed)}</span>}
      </p>
    </li>
  );
}

function whereabouts(agent: AgentStatus, now: number): string {
  const { state, branch, worktree, waiting_for = [], last_seen, needs, asked_at, needed_files, terminal } = agent;
  const asked = asked_at && age(now - Date.parse(asked_at));
  const silence = age(now - Date.parse(last_seen));
  const parts = [
    asked && (asked === "now" ? "asked just now" : `asked ${asked} ago`),
    needed_files && `queued for ${some(needed_files, 1)}`,
    needs && terminal,
    `on ${branch ?? "no branch"}${worktree ? ` in worktree ${worktree}` : ""}`,
    waiting_for.length > 0 && `waits for ${some(waiting_for, 1)}`,
    (state === "idle" || state === "ended") && silence !== "now" && `seen ${silence} ago`,
  ];
  return printable(parts.filter(Boolean).join(", "));
}
