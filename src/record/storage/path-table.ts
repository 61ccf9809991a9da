/** A value for each path, stored one to a line. Only the lines that are asked for are parsed, so one edit costs little. */
export class PathTable<T> {
  /** Each line is a line feed, the path in JSON, a tab and the value in JSON. Empty once all is parsed. */
  #text: string;
  readonly #stored: string;
  /** These override the text. */
  readonly #values = new Map<string, T | undefined>();
  readonly #isSound: (value: T) => boolean;
  readonly #onDamage: () => void;
  isChanged = false;

  constructor(text: string, isSound: (value: T) => boolean, onDamage: () => void) {
    this.#text = text;
    this.#stored = text;
    this.#isSound = isSound;
    this.#onDamage = onDamage;
  }

  get(path: string): T | undefined {
    if (this.#values.size > MOST_SEARCHES) this.#parseAll();
    if (this.#text !== "" && !this.#values.has(path)) {
      const [start, end] = lineOf(this.#text, path);
      this.#values.set(path, start === end ? undefined : this.#parse(this.#text.slice(start + 1, end))?.[1]);
    }
    return this.#values.get(path);
  }

  /** `undefined` deletes. */
  set(path: string, value: T | undefined): void {
    if (value !== undefined || this.get(path) !== undefined) this.isChanged = true;
    this.#values.set(path, value);
  }

  entries(): [string, T][] {
    this.#parseAll();
    return [...this.#values].filter((entry): entry is [string, T] => entry[1] !== undefined);
  }

  toString(): string {
    if (!this.isChanged) return this.#stored;
    if (this.#values.size > MOST_SEARCHES) this.#parseAll();
    let [kept, added] = [this.#text, ""];
    for (const [path, value] of this.#values) {
      const [start, end] = lineOf(kept, path);
      if (start < end) kept = kept.slice(0, start) + kept.slice(end);
      if (value !== undefined) added += `\n${JSON.stringify(path)}\t${JSON.stringify(value)}`;
    }
    return kept + added;
  }

  #parseAll(): void {
    if (this.#text === "") return;
    for (const line of this.#text.split("\n")) {
      const entry = line === "" ? undefined : this.#parse(line);
      if (entry && !this.#values.has(entry[0])) this.#values.set(...entry);
    }
    this.#text = "";
  }

  #parse(line: string): [string, T] | undefined {
    try {
      const entry = JSON.parse(`[${line.replace("\t", ",")}]`);
      if (typeof entry[0] === "string" && this.#isSound(entry[1])) return entry;
    } catch {
      // Reported below, like a line of the wrong shape.
    }
    this.isChanged = true;
    this.#onDamage();
    return undefined;
  }
}

/** Past this, parsing every line is cheaper than searching for each. */
const MOST_SEARCHES = 16;

function lineOf(text: string, path: string): [start: number, end: number] {
  const start = text.indexOf(`\n${JSON.stringify(path)}\t`);
  if (start === -1) return [0, 0];
  const end = text.indexOf("\n", start + 1);
  return [start, end === -1 ? text.length : end];
}
