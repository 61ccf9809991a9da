import { basename, dirname, join } from "node:path";
import { namesIn, statOf } from "./stat.js";

/** Gives the same text for all the spellings that a file system takes for one name. */
export type Fold = (path: string) => string;

/** Finds out by looking, since a Mac can have a disk that minds case and Linux a folder that does not. */
export function foldingAt(folder: string, platform = process.platform): Fold {
  const ignoresCase =
    probeCase(join(folder, ".git")) ?? probeAnyEntry(folder) ?? probeCase(folder) ?? platform !== "linux";
  return foldFor({ ignoresCase, ignoresForm: platform === "darwin" || (ignoresCase && platform !== "win32") });
}

export function foldFor({ ignoresCase, ignoresForm }: { ignoresCase: boolean; ignoresForm: boolean }): Fold {
  return (path) => {
    // Upper case first, for the letters that have two lower-case forms.
    const cased = ignoresCase ? path.toUpperCase().toLowerCase() : path;
    return ignoresForm ? cased.normalize("NFC") : cased;
  };
}

/** The folder may be where another disk begins, so what is in it says more than its own name. */
function probeAnyEntry(folder: string): boolean | undefined {
  const name = namesIn(folder).find((each) => /[a-z]/i.test(each));
  return name === undefined ? undefined : probeCase(join(folder, name));
}

function probeCase(path: string): boolean | undefined {
  const name = basename(path);
  const flipped = name.replace(/[a-z]/i, (letter) => (letter < "a" ? letter.toLowerCase() : letter.toUpperCase()));
  const stats = statOf(path, { follow: false });
  if (!stats || flipped === name) return undefined;
  const other = statOf(join(dirname(path), flipped), { follow: false });
  if (!other || other.ino === stats.ino) return other !== undefined;
  // FUSE may give each spelling of one file its own number. Two real files are both listed.
  const names = namesIn(dirname(path));
  return !(names.includes(name) && names.includes(flipped));
}
