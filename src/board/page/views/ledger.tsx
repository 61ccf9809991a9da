import type { VNode } from "preact";
import type { LedgerEntry } from "../../../core/model.js";
import { Actor, Age, Note, Tag } from "./labels.js";
import { Panel, useFirst } from "./panel.js";

export function Ledger({ entries, now }: { entries: LedgerEntry[]; now: number }): VNode {
  const [shown, more] = useFirst(entries, 3, "line");
  return (
    <Panel id="ledger" title="Ledger" emptyText={entries.length === 0 && "No entries."}>
      <ol class="feed">
        {shown.map(({ id, agentName, type, ticketId, content, createdAt }) => (
          <li key={id}>
            <div class="entry">
              <Actor name={agentName} /> <Tag text={type.toLowerCase()} tone="outline" />{" "}
              {ticketId && <Tag text={ticketId} hint="Ticket" />}
              <Note text={content} />
            </div>
            <Age at={createdAt} now={now} />
          </li>
        ))}
      </ol>
      {more}
    </Panel>
  );
}
