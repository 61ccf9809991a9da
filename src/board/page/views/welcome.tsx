import type { VNode } from "preact";

const STEPS = [
  [
    "Let your coding agents claim as they edit",
    "kiwi init",
    "For Claude Code, Codex, Gemini CLI, Copilot CLI, OpenCode and Cursor.",
  ],
  [
    "Take a file yourself",
    'kiwi claim hello.txt --new --note "trying kiwi"',
    "It appears here at once. No file is made.",
  ],
];

/** `remoteUrl` is the server's address, if commands may have to be told it. */
export function Welcome({ remoteUrl }: { remoteUrl: string }): VNode {
  return (
    <section class="panel card" aria-labelledby="welcome">
      <h2 id="welcome">Nothing is claimed yet</h2>
      <p class="muted">This board shows who is at work, whose work is whose, and who is stuck. In the repository:</p>
      <ol class="steps">
        {STEPS.map(([title, command, result]) => (
          <li key={command}>
            <h3>{title}</h3>
            <code class="command">{command}</code>
            <p class="muted">{result}</p>
          </li>
        ))}
      </ol>
      <p class="aside">
        {remoteUrl ? (
          <>
            On another machine, first set <code>KIWI_URL={remoteUrl}</code> and <code>KIWI_TOKEN</code>.
          </>
        ) : (
          <>
            In a terminal, <code>kiwi ls --watch</code> shows the same claims, with no server.
          </>
        )}
      </p>
    </section>
  );
}
