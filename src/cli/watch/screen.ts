import stringWidth from "fast-string-width";

/** Switches to the second screen, hides the cursor, and lets long lines be cut off and not wrapped. */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE = "\x1b[?7h\x1b[?25h\x1b[?1049l";
const HOME = "\x1b[H";
const CLEAR_LINE = "\x1b[K";
const CLEAR_BELOW = "\x1b[J";
/** For a terminal that does not tell its size. */
const USUAL_HEIGHT = 24;

/** A whole terminal, redrawn in place and handed back as it was found. */
export class Screen {
  readonly #stream: NodeJS.WriteStream;
  #frame: ((height: number) => string[]) | undefined;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
    // A terminal that has been closed refuses writes, and its hang-up ends the command.
    stream.on("error", () => {});
    stream.on("resize", this.#draw);
    process.on("SIGTSTP", this.#suspend).on("SIGCONT", this.#resume);
  }

  /** `frame` gives lines that are safe for a terminal, and is asked again if the window changes size. */
  show(frame: (height: number) => string[]): void {
    if (!this.#frame) this.#stream.write(ENTER);
    this.#frame = frame;
    this.#draw();
  }

  close(): void {
    this.#stream.off("resize", this.#draw);
    process.off("SIGTSTP", this.#suspend).off("SIGCONT", this.#resume);
    if (this.#frame) this.#stream.write(LEAVE);
  }

  /** Ctrl-Z. Listening for it keeps it from stopping the process, so that is done here. */
  readonly #suspend = (): void => {
    if (this.#frame) this.#stream.write(LEAVE);
    process.kill(process.pid, "SIGSTOP");
  };

  readonly #resume = (): void => {
    if (this.#frame) this.#stream.write(ENTER);
    this.#draw();
  };

  readonly #draw = (): void => {
    if (!this.#frame) return;
    const height = this.#stream.rows || USUAL_HEIGHT;
    const width = this.#stream.columns || Number.POSITIVE_INFINITY;
    // The last column shows the last character of a line that is cut off, which would pass for part of a name.
    const lines = this.#frame(height)
      .slice(0, height)
      .map((line) => (stringWidth(line) > width ? `${line}…` : line));
    const rest = lines.length < height ? `\n${CLEAR_BELOW}` : "";
    this.#stream.write(HOME + lines.map((line) => CLEAR_LINE + line).join("\n") + rest);
  };
}
