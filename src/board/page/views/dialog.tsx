import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { KiwiError, messageOf } from "../../../core/errors.js";
import type { Api } from "../data/api.js";
import { prose } from "./words.js";

/** Reads a field of the form by its name, without space around it. */
export type Field = (name: string) => string;

export function onSubmitted(handle: (field: Field) => unknown): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget as HTMLFormElement);
    handle((name) => String(data.get(name) ?? "").trim());
  };
}

interface Props {
  api: Api;
  title: string;
  action: string;
  tone: "primary" | "danger";
  /** The dialog closes when it is done, and otherwise stays to say why not. */
  onSubmit(field: Field): Promise<void>;
  onClose(): void;
  children: ComponentChildren;
}

/** A modal form for a change, which asks for the person's name where no token gives it. */
export function Dialog({ api, title, action, tone, onSubmit, onClose, children }: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const cancel = useRef<HTMLButtonElement>(null);
  const isSending = useRef(false);
  const [problem, setProblem] = useState<string>();
  const [actor] = useState(api.actor);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    // A stray Enter must not take someone's claim away.
    if (tone === "danger") cancel.current?.focus();
  }, [tone]);

  const submit = async (field: Field): Promise<void> => {
    if (isSending.current) return;
    isSending.current = true;
    try {
      if (field("actor")) api.actor = field("actor");
      await onSubmit(field);
      dialog.current?.close();
    } catch (error) {
      setProblem(error instanceof KiwiError ? error.message : `No answer from the server: ${messageOf(error)}`);
    }
    isSending.current = false;
  };

  return (
    <dialog ref={dialog} aria-labelledby="dialog-title" onClose={onClose}>
      <form class="card" onSubmit={onSubmitted(submit)}>
        <h2 id="dialog-title">{title}</h2>
        {children}
        {!api.token && (
          <label>
            Your name
            <input name="actor" defaultValue={actor} spellcheck={false} required />
          </label>
        )}
        {problem && (
          <p class="problem" role="alert">
            {prose(problem)}
          </p>
        )}
        <footer>
          <button ref={cancel} type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" class={tone}>
            {action}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
