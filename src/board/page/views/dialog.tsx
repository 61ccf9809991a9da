import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { actorName } from "../../../core/actors.js";
import type { Claim } from "../../../core/model.js";
import type { Api } from "../data/api.js";
import type { Outcome } from "./notice.js";
import { problemWith } from "./problems.js";
import { prose } from "./words.js";

/** What the page gives each dialog. */
export interface Host {
  api: Api;
  /** The live ones. */
  claims: Claim[];
  /** Also called if the dialog was closed before the answer came. */
  onOutcome(outcome: Outcome): void;
  onClose(): void;
}

interface Props {
  host: Host;
  title: string;
  /** What the change is about. */
  path: string;
  /** The button's text. Without one, there is nothing left to do. */
  action: string | undefined;
  tone: "primary" | "danger";
  actor: string;
  /** Absent if the name cannot be changed. */
  onActor?(name: string): void;
  /** With an outcome the dialog closes. Without one it stays, as it does to say why the change failed. */
  onSubmit(actor: string): Promise<Outcome | undefined>;
  children: ComponentChildren;
}

/** A modal form for a change, which asks for the person's name where no token gives it. */
export function Dialog({ host, title, path, action, tone, actor, onActor, onSubmit, children }: Props): VNode {
  const { api, onOutcome, onClose } = host;
  const dialog = useRef<HTMLDialogElement>(null);
  const cancel = useRef<HTMLButtonElement>(null);
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  // A stray Enter must not take someone's claim away.
  useLayoutEffect(() => void ((tone === "danger" || !action) && cancel.current?.focus()), [tone, !action]);

  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (isBusy || !action) return;
    const element = dialog.current as HTMLDialogElement;
    setBusy(true);
    setProblem(undefined);
    try {
      const outcome = await onSubmit(actorName(actor));
      if (outcome) {
        element.close();
        onOutcome(outcome);
      } else if (!element.open) onOutcome({ text: `Nothing was changed about ${path}.` });
    } catch (error) {
      const text = problemWith(path, error, api.now());
      if (element.open) setProblem(text);
      else onOutcome({ text, isProblem: true });
    }
    setBusy(false);
  };

  return (
    <dialog ref={dialog} class={tone} aria-labelledby="dialog-title" onClose={onClose}>
      <form class="card" onSubmit={submit} onInput={() => setProblem(undefined)}>
        <h2 id="dialog-title">{title}</h2>
        {children}
        {!api.token && action && onActor && (
          <label>
            Your name
            <input value={actor} onInput={(event) => onActor(event.currentTarget.value)} spellcheck={false} required />
          </label>
        )}
        {problem && (
          <p class="problem" role="alert">
            {prose(problem)}
          </p>
        )}
        <footer onClickCapture={tone === "danger" ? ignoreSecondClick : undefined}>
          {isBusy && <p class="muted">It has been sent. The page will say how it went.</p>}
          <button ref={cancel} type="button" onClick={() => dialog.current?.close()}>
            {isBusy || !action ? "Close" : "Cancel"}
          </button>
          {action && (
            <button type="submit" class={tone} aria-disabled={isBusy}>
              {isBusy ? "Working…" : action}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  );
}

/** The first half of a double click may have opened the dialog under the pointer. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2) return;
  event.preventDefault();
  event.stopPropagation();
}
