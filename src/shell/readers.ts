/** The programs that are known to write nothing. A wrong "yes" hides a write from kiwi, so any doubt is a "no". */

/** No argument makes these write a file or run another program. */
const ALWAYS = new Set(
  `: basename cat cd cmp column comm cut date df diff dirname du echo egrep false fgrep fold grep head hexdump id jq ls
  md5sum nl od paste printenv ps pwd readlink realpath rev seq sha1sum sha256sum shasum sleep stat strings tac tail tr
  true type uname wc which whoami`.split(/\s+/),
);
const CMDLETS = new Set(
  `dir format-list format-table gc gci get-childitem get-command get-content get-item get-location measure-object
  out-null out-string resolve-path select select-object select-string set-location sls sort-object test-path write-host
  write-output`.split(/\s+/),
);
const GIT_READERS = new Set(
  `blame cat-file check-ignore describe diff diff-tree for-each-ref grep log ls-files ls-tree merge-base rev-list
  rev-parse shortlog show show-ref status`.split(/\s+/),
);
/** Subcommands that only read when their arguments, joined by spaces, look like this. */
const GIT_LISTINGS = new Map(
  Object.entries({
    "--version": /^$/,
    branch: /^(?:(?:-[arv]+|--(?:all|list|remotes|show-current|(?:no-)?merged|sort=\S+))(?: |$))*$/,
    config: /^(?:--(?:get|get-all|list)|-l)(?: [^-\s]\S*)?$/,
    reflog: /^(?:$|show\b|-\d|-n)/,
    remote: /^(?:-v|get-url \S+)?$/,
    stash: /^(?:list|show)(?: |$)/,
    tag: /^(?:-l|--list)?$/,
    worktree: /^list(?: |$)/,
  }),
);

// A slash in brackets does not end a pattern for sed, so such a script is left out.
const SED_PATTERN = String.raw`(?:[^/\\[\n]|\\.|\[\^?[^/\\[\]^\n]+\])*`;
const SED_ADDRESS = String.raw`(?:\+?\d+|\$|/${SED_PATTERN}/)`;
const SED_COMMAND = String.raw`(?:${SED_ADDRESS}(?:,${SED_ADDRESS})?)?(?:[pdq=]|s/${SED_PATTERN}/(?:[^/\\\n]|\\.)*/[gpI]*)`;

type Check = (args: string[]) => boolean;

const without =
  (option: RegExp): Check =>
  (args) =>
    !args.some((arg) => option.test(arg));

const CHECKS = new Map<string, Check>(
  Object.entries<Check>({
    "[": without(/^-v/),
    awk: without(/^-[^Fv]|>(?!=)|(?<!\|)\|(?!\|)|system|@/),
    command: ([option]) => option === "-v",
    env: (args) => args.length === 0,
    fd: without(/^-[^-]*[xX]|^--exec/),
    file: without(/^-[^-]*C|^--co/),
    find: without(/^-(?:delete|exec|ok|fprint|fls)/),
    git: gitOnlyReads,
    // What `kiwi try` runs writes in a private folder.
    kiwi: ([name = "", ...args]) =>
      /^(?:check|conflicts|diff|help|log|ls|status|try|--help|--version)$/.test(name) ||
      (name === "restore" && args.includes("--list") && without(/^--(?!list$|json$)/)(args)),
    printf: without(/^-v/),
    rg: without(/^--(?:pre|hostname-bin)(?:=|$)/),
    sed: sedOnlyPrints,
    sort: without(/^-[^-]*o|^--(?:o|co)/),
    test: without(/^-v/),
    tree: without(/^-[^-]*[oR]/),
    // Its second operand is a file to write.
    uniq: (args) => args.every((arg) => /^-\w+$/.test(arg)),
    xargs: (args) => ALWAYS.has(args.find((arg) => !/^-(?:0|r|n\d+)$/.test(arg)) ?? ""),
  }),
);

/** `literal`: no argument holds a variable or braces, which could turn into an option. */
export function onlyReads(name: string, args: string[], literal: boolean): boolean {
  return ALWAYS.has(name) || (literal && (CHECKS.get(name)?.(args) ?? false));
}

export function isReadingCmdlet(name: string): boolean {
  return CMDLETS.has(name);
}

/** Takes off the options before git's subcommand that change nothing but the folder. */
export function gitSubcommand(args: string[]): { folders: string[]; name: string; rest: string[] } {
  const folders: string[] = [];
  let at = 0;
  for (; /^(?:-C|-P|--no-pager|--no-optional-locks)$/.test(args[at] ?? ""); at++) {
    if (args[at] === "-C") folders.push(args[++at] ?? "");
  }
  return { folders, name: args[at] ?? "", rest: args.slice(at + 1) };
}

function gitOnlyReads(args: string[]): boolean {
  const { name, rest } = gitSubcommand(args);
  // Git takes any unambiguous start of an option: these are --output, --ext-diff and --open-files-in-pager.
  if (rest.some((arg) => /^--(?:ou|ext-|op)|^-[^-]*O/.test(arg))) return false;
  return GIT_READERS.has(name) || (GIT_LISTINGS.get(name)?.test(rest.join(" ")) ?? false);
}

function sedOnlyPrints(args: string[]): boolean {
  if (!args.every((arg) => !arg.startsWith("-") || /^-(?:[nEr]+|e)$/.test(arg))) return false;
  const given = args.filter((_, at) => args[at - 1] === "-e");
  // BSD sed takes the first operand as the script even if `-e` follows it.
  const scripts = [...given, args.find((arg) => !arg.startsWith("-")) ?? ""];
  const printing = new RegExp(`^${SED_COMMAND}(?:; *${SED_COMMAND})*;?$`);
  return scripts.every((script) => script.length < 1000 && printing.test(script));
}
