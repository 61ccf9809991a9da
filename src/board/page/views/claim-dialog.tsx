import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { LIMITS } from "../../../core/limits.js";
import type { Claim } from "../../../core/model.js";
import { timeLeft } from "../../../core/time.js";
import { idOf } from "../data/mirror.js";
import { Dialog, type Host } from "./dialog.js";
import { Note } from "./labels.js";
import type { Outcome } from "./notice.js";
import { durationFrom } from "./problems.js";
import { prose, when, withSpacesShown } from "./words.js";

interface Props {
  host: Host;
  /** The live ones. */
  claims: Claim[];
  /** A claim of the person's own, to add time to. */
  extending?: Claim;
}

/** Claiming again would replace the time that is left, so for a path that the person holds the dialog offers to add to it. */
export function ClaimDialog({ host, claims, extending }: Props): VNode {
  const { api } = host;
  const [form, setForm] = useState({ path: extending?.path ?? "", actor: api.actor, note: "", time: "30m" });
  const [isNew, setNew] = useState(false);
  const [found, setFound] = useState(extending);
  const held = found && (claims.find((claim) => idOf(claim) === idOf(found)) ?? found);
  const change = (name: keyof typeof form, value: string): void => {
    setForm({ ...form, [name]: value });
    if (name === "path" || name === "actor") setFound(undefined);
  };
  const field = (name: keyof typeof form): object => ({
    value: form[name],
    onInput: (event: Event) => change(name, (event.currentTarget as HTMLInputElement).value),
  });
  const until = (claim: Claim): string =>
    `until ${when(claim.expires_at, api.now())} (${timeLeft(claim, api.now())} left)`;

  const submit = async (actor: string): Promise<Outcome | undefined> => {
    const terms = { durationMs: durationFrom(form.time), note: form.note.trim() || undefined };
    if (held) {
      const leftMs = Math.max(0, Date.parse(held.expires_at) - api.now());
      const claim = await api.renew(held, {
        ...terms,
        durationMs: Math.min(leftMs + terms.durationMs, LIMITS.leaseMs),
      });
      return { text: `You hold ${withSpacesShown(claim.path)} ${until(claim)}.`, claim };
    }
    const own = await api.claimOf(actor, form.path);
    if (own) return void setFound(own);
    const claim = await api.claim(actor, form.path, isNew, terms);
    return { text: `Claimed ${withSpacesShown(claim.path)} ${until(claim)}.`, claim };
  };

  return (
    <Dialog
      host={host}
      title={held ? "Extend your claim" : "Claim a path"}
      path={form.path}
      action={held ? "Extend" : "Claim"}
      tone="primary"
      actor={form.actor}
      onActor={(name) => change("actor", name)}
      onSubmit={submit}
    >
      <label>
        {held?.resource ? "Resource" : "File or folder, from the root"}
        <input
          {...field("path")}
          class="path"
          placeholder="src/parser.ts"
          autocapitalize="off"
          spellcheck={false}
          readOnly={extending !== undefined}
          required
        />
      </label>
      {held ? (
        <div class="subject" role="alert">
          <p>
            You already hold it {placeOf(held)}
            {until(held)}. Extending adds to that, up to 24 hours.
          </p>
          {held.note && (
            <Note text={`${form.note.trim() ? "This note will be replaced" : "Its note stays"}: ${held.note}`} />
          )}
        </div>
      ) : (
        <label class="check">
          <input type="checkbox" checked={isNew} onChange={(event) => setNew(event.currentTarget.checked)} />
          It does not exist yet
        </label>
      )}
      <div class="pair">
        <label>
          Note
          <input {...field("note")} placeholder="Shown to anyone who is refused" />
        </label>
        <label>
          {held ? "Time to add" : "For how long"}
          <input {...field("time")} autocapitalize="off" />
        </label>
      </div>
    </Dialog>
  );
}

function placeOf({ copy, worktree }: Claim): string {
  if (copy === undefined) return "";
  return `only in ${worktree ? `worktree ${prose(worktree)}` : "one checkout"}, `;
}
