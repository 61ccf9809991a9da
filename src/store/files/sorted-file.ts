/**
 * An immutable file of records sorted by key, one `"key"<TAB>value` line each, in checksummed blocks, with an
 * index of the blocks at its end. A short-lived process reads the index and the few blocks that it needs.
 */
import fs from "node:fs";
import { Damaged } from "../store.js";
import { checksum, decodeFrames, encodeFrame } from "./frames.js";
import { readBytes, unlessMissing } from "./layout.js";

const BLOCK_LENGTH = 32_768;

export interface SortedFileInfo {
  name: string;
  records: number;
  indexStart: number;
  bytes: number;
}

/** A record with its key and value as JSON text, which is the form that is sorted and merged. */
export type Line = [key: string, value: string];

type Block = [firstKey: string, start: number, bytes: number, checksum: string];

export function encodeSortedFile(name: string, sorted: Line[]): { info: SortedFileInfo; content: Buffer } {
  const parts: Buffer[] = [];
  const index: Block[] = [];
  let offset = 0;
  let text = "";
  let firstKey = "";
  for (const [position, [key, value]] of sorted.entries()) {
    if (text === "") firstKey = key;
    text += `\n${key}\t${value}`;
    if (text.length < BLOCK_LENGTH && position < sorted.length - 1) continue;
    const block = Buffer.from(`${text}\n`);
    parts.push(block);
    index.push([firstKey, offset, block.length, checksum(block)]);
    offset += block.length;
    text = "";
  }
  const content = Buffer.concat([...parts, Buffer.from(encodeFrame(index))]);
  return { info: { name, records: sorted.length, indexStart: offset, bytes: content.length }, content };
}

export class SortedFile {
  readonly #file: string;
  readonly #info: SortedFileInfo;
  readonly #fd: number;
  readonly #texts = new Map<Block, string>();
  #index: Block[] | undefined;

  /** Opens the file at once, so that it stays readable after a later checkpoint has removed it. */
  constructor(folder: string, info: SortedFileInfo) {
    this.#file = folder + info.name;
    this.#info = info;
    const fd = unlessMissing(() => fs.openSync(this.#file, "r"));
    if (fd === undefined) throw new Damaged(`${this.#file} is missing`);
    this.#fd = fd;
  }

  /** The lines whose key starts with `start`. A whole key, with its closing quote, matches only itself. */
  find(start: string): Line[] {
    const blocks = this.#blocks();
    const found: Line[] = [];
    const first = lastAtOrBefore(blocks, start);
    for (
      let at = first, block = blocks[at];
      block && (at === first || block[0].startsWith(start));
      block = blocks[++at]
    ) {
      const text = this.#texts.get(block) ?? this.#read(block);
      this.#texts.set(block, text);
      collectLines(text, start, found);
    }
    return found;
  }

  /** Every line, a block at a time, without keeping any. */
  *everything(): Generator<Line[]> {
    for (const block of this.#blocks()) yield collectLines(this.#read(block), '"', []);
  }

  close(): void {
    fs.closeSync(this.#fd);
  }

  #blocks(): Block[] {
    if (this.#index) return this.#index;
    const { indexStart, bytes } = this.#info;
    const [frame] = decodeFrames(readBytes(this.#fd, indexStart, bytes - indexStart));
    if (!frame?.value) throw new Damaged(`${this.#file} has no readable index`);
    this.#index = frame.value as Block[];
    return this.#index;
  }

  #read([, start, length, expected]: Block): string {
    const bytes = readBytes(this.#fd, start, length);
    if (checksum(bytes) !== expected) throw new Damaged(`${this.#file} is damaged after byte ${start}`);
    return bytes.toString();
  }
}

function lastAtOrBefore(blocks: Block[], key: string): number {
  let low = 0;
  let high = blocks.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((blocks[middle] as Block)[0] <= key) low = middle;
    else high = middle - 1;
  }
  return low;
}

function collectLines(text: string, start: string, found: Line[]): Line[] {
  for (let at = firstLineFrom(text, start); text.startsWith(start, at); ) {
    const tab = text.indexOf("\t", at);
    const end = text.indexOf("\n", tab);
    found.push([text.slice(at, tab), text.slice(tab + 1, end)]);
    at = end + 1;
  }
  return found;
}

/** Where the first line starts whose key is not before `start`, by halving the block's text. */
function firstLineFrom(text: string, start: string): number {
  let low = 1;
  let high = text.length;
  while (low < high) {
    const line = text.lastIndexOf("\n", ((low + high) >> 1) - 1) + 1;
    if (text.slice(line, text.indexOf("\t", line)) < start) low = text.indexOf("\n", line) + 1;
    else high = line;
  }
  return low;
}
