import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Claim } from "../../../core/model.js";
import { timeLeft } from "../../../core/time.js";
import type { Wish } from "../data/api.js";
import { fold } from "../data/paths.js";
import { copyName } from "../data/tags.js";
import { Dialog, type Host } from "./dialog.js";
import { ENDED, Ended, grantAmong } from "./holding.js";
import { Note } from "./labels.js";
import type { Outcome } from "./notice.js";
import { durationFrom } from "./problems.js";
import { prose, when, withSpacesShown } from "./words.js";

/** A lease ends on a whole second. */
const ROUNDING_MS = 2000;

interface Props {
  host: Host;
  /** A claim of the person's own, to add time to. */
  extending?: Claim;
}

/** Claiming again would replace the time that is left, so for a path that the person holds the dialog offers to add to it. */
export function ClaimDialog({ host, extending }: Props): VNode {
  const { api, claims } = host;
  const [form, setForm] = useState({ path: extending?.path ?? "", actor: api.actor, note: "", time: "30m" });
  const [isNew, setNew] = useState(false);
  const [isWide, setWide] = useState(!extending);
  const [saysResource, setResource] = useState<boolean>();
  const [found, setFound] = useState(extending);
  const isResource =
    saysResource ?? claims.some(({ resource }) => resource && fold(resource) === fold(form.path.trim()));
  const live = found && grantAmong(claims, found);
  // A claim that the server told of may not have reached the page yet, so only one that was seen here can go.
  const seen = useRef(extending);
  if (live) seen.current = found;
  const hasEnded = found !== undefined && !live && seen.current === found;
  const held = live ?? found;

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
      const claim = await api.extend(held, terms, isWide && held.copy !== undefined);
      return { text: `You hold ${withSpacesShown(claim.path)} ${until(claim)}.`, claim };
    }
    const wish: Wish = { name: form.path, kind: isResource ? "resource" : isNew ? "new" : "path" };
    const [own] = await api.claimsOf(actor, wish);
    if (own) return void setFound(own);
    const claim = await api.claim(actor, wish, terms);
    api.actor = actor;
    const wasRaised = Date.parse(claim.expires_at) - api.now() > terms.durationMs + ROUNDING_MS;
    const remark = wasRaised ? " No claim here can be shorter." : "";
    return { text: `Claimed ${withSpacesShown(claim.path)} ${until(claim)}.${remark}`, claim };
  };

  const fields = (
    <>
      <label>
        {extending?.resource ? "Resource" : "File or folder, from the root"}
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
      {held && (
        <div class="subject" role="alert">
          <p>
            You already hold it{" "}
            {held.copy !== undefined && `only in ${held.worktree ? "" : "the "}${prose(copyName(held.worktree))}, `}
            {until(held)}. Extending adds to that, up to 24 hours.
          </p>
          {held.note && (
            <Note text={`${form.note.trim() ? "This note will be replaced" : "Its note stays"}: ${held.note}`} />
          )}
        </div>
      )}
      {held?.copy !== undefined && (
        <Check isOn={isWide} onToggle={setWide}>
          Hold it in every worktree
        </Check>
      )}
      {!held && (
        <Check isOn={isResource} onToggle={setResource}>
          It is a resource, such as a database, and no file
        </Check>
      )}
      {!held && !isResource && (
        <Check isOn={isNew} onToggle={setNew}>
          It does not exist yet
        </Check>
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
    </>
  );

  return (
    <Dialog
      host={host}
      title={hasEnded ? ENDED : held ? "Extend your claim" : "Claim a path"}
      path={form.path}
      action={hasEnded ? undefined : held ? "Extend" : "Claim"}
      tone="primary"
      actor={form.actor}
      onActor={extending ? undefined : (name) => change("actor", name)}
      onSubmit={submit}
    >
      {hasEnded ? <Ended host={host} claim={found} /> : fields}
    </Dialog>
  );
}

/** It follows `input`, on which the form is drawn again: by the time of `change`, that would have undone the tick. */
function Check(props: { isOn: boolean; onToggle(isOn: boolean): void; children: ComponentChildren }): VNode {
  return (
    <label class="check">
      <input type="checkbox" checked={props.isOn} onInput={(event) => props.onToggle(event.currentTarget.checked)} />
      {props.children}
    </label>
  );
}
