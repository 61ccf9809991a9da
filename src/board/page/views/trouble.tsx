/** The two panels that are there only while something needs a person. */
import type { VNode } from "preact";
import { printable } from "../../../printable.js";
import type { LostWork } from "../../../work/api.js";
import type { Conflict } from "../data/authors.js";
import { Actor, Age, Path } from "./labels.js";
import { Panel, useFirst } from "./panel.js";
import { number } from "./words.js";

export function Lost({ losses, now }: { losses: LostWork[]; now: number }): VNode {
  const [shown, more] = useFirst(
    losses.toSorted((a, b) => b.at.localeCompare(a.at)),
    3,
    "file",
  );
  return (
    <Panel
      id="lost"
      title="Lost work"
      aside={<p class="summary">can be restored</p>}
      emptyText={losses.length === 0 && "None."}
    >
      <ul>
        {shown.map(({ path, worktree, authors, by, how, at, restore }, position) => (
          <li key={position} class="trouble">
            <Path path={path} />
            <Age at={at} now={now} />
            <p>
              <span class="muted">lines of</span> <Actors names={authors} joint="or" />{" "}
              <span class="muted">{how} by</span> <Actors names={by} joint="or" />
            </p>
            <code class="command">{printable(restore)}</code>
            {worktree && <p class="muted">Run it at the top of worktree {printable(worktree)}.</p>}
          </li>
        ))}
      </ul>
      {more}
    </Panel>
  );
}

export function Conflicts({ conflicts }: { conflicts: Conflict[] }): VNode {
  const [shown, more] = useFirst(conflicts, 3, "conflict");
  const aside = (
    <p class="summary">
      <code>kiwi conflicts</code> shows the lines
    </p>
  );
  return (
    <Panel id="conflicts" title="Conflicts" aside={aside} emptyText={conflicts.length === 0 && "None."}>
      <ul>
        {shown.map(({ path, branches, actors, lines }, position) => (
          <li key={position} class="trouble">
            <Path path={path} />
            <span class="muted">{lineRange(lines)}</span>
            <p>
              <span class="muted">{printable(`between ${branches.join(" and ")}`)}</span>
              {actors.length > 0 && <span class="muted">, by </span>}
              <Actors names={actors} joint="and" />
            </p>
          </li>
        ))}
      </ul>
      {more}
    </Panel>
  );
}

function Actors({ names, joint }: { names: string[]; joint: string }): VNode {
  return (
    <>
      {names.map((name, position) => [
        position > 0 && <span class="muted"> {joint} </span>,
        <Actor key={name} name={name} />,
      ])}
    </>
  );
}

function lineRange([first, last]: Conflict["lines"]): string {
  return last > first ? `lines ${number(first)}–${number(last)}` : `line ${number(first)}`;
}
