import type { VNode } from "preact";
import { printable } from "../../../printable.js";
import type { LostWork } from "../../../work/api.js";
import { lossSubject } from "../data/authors.js";
import type { Filter } from "../data/filter.js";
import { Actors, Age, Path } from "./labels.js";
import { Panel, useFirst } from "./panel.js";
import { count } from "./words.js";

/** Newest first. The filter picks files, and an accident is shown if any of its files is. */
export function Lost({ losses, filter, now }: { losses: LostWork[]; filter: Filter; now: number }): VNode {
  const accidents = [...Map.groupBy(losses, ({ accident }) => accident)]
    .map(([id, all]) => ({ id, all, kept: filter.keep(all, lossSubject), at: all[0]?.at ?? "" }))
    .filter(({ kept }) => kept.length > 0)
    .sort((a, b) => b.at.localeCompare(a.at));
  const [shown, more] = useFirst(accidents, 3, "accident");
  return (
    <Panel
      id="lost"
      title="Lost work"
      aside={<p class="summary">can be restored</p>}
      emptyText={accidents.length === 0 && "None."}
    >
      <ul>
        {shown.map(({ id, all, kept }) => (
          <Accident key={id} all={all} kept={kept} now={now} />
        ))}
      </ul>
      {more}
    </Panel>
  );
}

/** A file has a command of its own if the one for all leaves it out, or if the filter has picked it from the rest. */
function Accident({ all, kept, now }: { all: LostWork[]; kept: LostWork[]; now: number }): VNode {
  const { path, by, how, at, worktree, removed_worktree, restore_all } = all[0] as LostWork;
  const isAlone = ({ apart }: LostWork): boolean => !restore_all || !!apart || kept.length < all.length;
  const files = [...kept.filter(isAlone), ...onePerFile(kept.filter((loss) => !isAlone(loss)))];
  const [shown, more] = useFirst(files, 3, "file");
  const together = all.filter(({ apart }) => !apart);
  const hasOneAuthor = new Set(all.map(({ authors }) => authors.join())).size === 1;
  const fileCount = onePerFile(all).length;
  const isOneFile = fileCount === 1;
  return (
    <li class="trouble">
      {isOneFile ? <Path path={path} /> : <strong>{count(fileCount, "file")}</strong>}
      <Age at={at} now={now} />
      <p>
        <span class="muted">lines of</span>{" "}
        <Actors names={[...new Set(all.flatMap(({ authors }) => authors))]} joint={hasOneAuthor ? "or" : "and"} />{" "}
        {removed_worktree ? (
          <span class="muted">removed with worktree {printable(removed_worktree)}</span>
        ) : (
          <>
            <span class="muted">{how} by</span> <Actors names={by} joint="or" />
          </>
        )}
      </p>
      <div>
        <ul>
          {shown.map((loss, position) => (
            <li key={position}>
              {!isOneFile && <Path path={loss.path} />}
              {isAlone(loss) && <Remedy command={loss.restore} losses={[loss]} />}
            </li>
          ))}
        </ul>
        {more}
      </div>
      {restore_all && (
        <div>
          {files.some(isAlone) && <p class="muted">For {count(onePerFile(together).length, "file")} at once:</p>}
          <Remedy command={restore_all} losses={together} />
        </div>
      )}
      {worktree && <p class="muted">Run it at the top of worktree {printable(worktree)}.</p>}
    </li>
  );
}

/** A file has an entry for each author who lost lines in it. */
function onePerFile(losses: LostWork[]): LostWork[] {
  return [...new Map(losses.map((loss) => [loss.path, loss])).values()];
}

function Remedy({ command, losses }: { command: string; losses: LostWork[] }): VNode {
  const replaced = [...new Set(losses.flatMap(({ replaces }) => replaces))];
  return (
    <>
      <code class="command">{printable(command)}</code>
      {command.endsWith(" --show") && <p class="muted">The lines no longer merge, so this prints them.</p>}
      {replaced.length > 0 && <p class="muted">{printable(`It replaces lines by ${replaced.join(", ")}.`)}</p>}
    </>
  );
}
