import type { VNode } from "preact";
import { prose } from "./words.js";

export function SignIn({ refusal, onToken }: { refusal: string | undefined; onToken(token: string): void }): VNode {
  const submit = (event: Event): void => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    onToken(String(new FormData(form).get("token")).trim());
    form.reset();
  };
  return (
    <form class="panel card" aria-labelledby="sign-in" onSubmit={submit}>
      <h2 id="sign-in">This server asks for a token</h2>
      <p class="muted">
        Make one where the server runs. Add <code>--scope admin</code> to be able to force a release.
      </p>
      <code class="command">kiwi token create NAME</code>
      <label>
        Token
        <input name="token" type="password" autocomplete="off" required autofocus />
      </label>
      {refusal && (
        <p class="problem" role="alert">
          That token was refused: {prose(refusal)}
        </p>
      )}
      <footer>
        <p class="muted">It is kept in this tab only.</p>
        <button type="submit" class="primary">
          Open the board
        </button>
      </footer>
    </form>
  );
}
