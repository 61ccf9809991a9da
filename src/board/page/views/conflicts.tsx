import type { VNode } from "preact";
import { printable } from "../../../printable.js";
import type { Conflict } from "../data/authors.js";
import { Actors, Path } from "./labels.js";
import { Panel, useFirst } from "./panel.js";
import { number } from "./words.js";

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

function lineRange([first, last]: Conflict["lines"]): string {
  return last > first ? `lines ${number(first)}–${number(last)}` : `line ${number(first)}`;
}
