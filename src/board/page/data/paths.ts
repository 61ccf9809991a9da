import { ROOT_KEY } from "../../../core/keys.js";

/** Text in the form in which the page compares it: in any letter case or Unicode form. */
export function fold(text: string): string {
  return text.normalize().toLowerCase();
}

/** The same for the spellings of a path that can be told without the disk: `./a/b`, `a//b/`, `a\b`, `a/c/../B`. */
export function keyFor(path: string): string {
  const parts: string[] = [];
  for (const part of fold(path).split(/[\\/]/)) {
    if (part === "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return parts.join("/") || ROOT_KEY;
}

/** Up to the last slash, so a claimed folder is listed with what is in it. */
export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/") + 1);
}
