import type { VNode } from "preact";
import type { Api } from "../data/api.js";
import { Dialog, type Field } from "./dialog.js";

export function ClaimDialog({ api, onClose }: { api: Api; onClose(): void }): VNode {
  const claim = (field: Field): Promise<void> =>
    api.claim({
      path: field("path"),
      lease_duration: field("for"),
      note: field("note") || undefined,
      create: field("new") !== "",
    });
  return (
    <Dialog api={api} title="Claim a path" action="Claim" tone="primary" onSubmit={claim} onClose={onClose}>
      <label>
        File or folder, from the root
        <input name="path" class="path" placeholder="src/parser.ts" autocapitalize="off" spellcheck={false} required />
      </label>
      <label class="check">
        <input name="new" type="checkbox" />
        It does not exist yet
      </label>
      <div class="pair">
        <label>
          Note
          <input name="note" placeholder="Shown to anyone who is refused" />
        </label>
        <label>
          For how long
          <input name="for" defaultValue="30m" autocapitalize="off" />
        </label>
      </div>
    </Dialog>
  );
}
