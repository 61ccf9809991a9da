import { posix, win32 } from "node:path";

/** The language of the shell that will run a command. */
export type Dialect = "bash" | "zsh" | "powershell";

/** The absolute path that a word names. On Windows, Git Bash writes `C:\work` as `/c/work`. */
export function resolveWord(cwd: string, word: string, dialect: Dialect): string {
  if (!/^(?:[a-z]:|\\\\)/i.test(cwd)) {
    return posix.resolve(cwd, dialect === "powershell" ? word.replaceAll("\\", "/") : word);
  }
  const drive = dialect === "powershell" ? null : /^(?:\/cygdrive)?\/([a-z])(?:\/|$)/i.exec(word);
  return win32.resolve(cwd, drive ? `${drive[1]?.toUpperCase()}:/${word.slice(drive[0].length)}` : word);
}
