import type { AgentStatus, AuthorShare, FileChange, LostWork, Status } from "../../../work/api.js";
import type { Filter, Subject } from "./filter.js";
import { copyName, fileTags } from "./tags.js";

export type Conflict = Status["conflicts"][number];

export interface AuthoredFile extends AuthorShare {
  path: string;
  kind?: FileChange;
  worktree: string | null;
  /** The worktree in which its author works. */
  home: string | null;
  /** Who else may have written these lines. */
  alternatives: string[];
  /** Who has other uncommitted lines in the file. */
  others: string[];
}

/** An agent that is here, or anyone else with uncommitted work. */
export interface Author {
  actor: string;
  agent?: AgentStatus;
  files: AuthoredFile[];
}

/** In the order of `rank`, and then by name, which puts a sub-agent after its parent. */
export function authorsIn({ agents, changes }: Status): Author[] {
  const authors = new Map(
    agents.map((agent): [string, Author] => [agent.actor, { actor: agent.actor, agent, files: [] }]),
  );
  for (const { path, kind, worktree, authors: shares } of changes) {
    for (const share of shares) {
      const { actor } = share;
      const { alternatives = [], others = [] } = Object.groupBy(
        shares.filter((other) => other.actor !== actor),
        (other) => (share.certain || other.certain ? "others" : "alternatives"),
      );
      const author = authors.get(actor) ?? { actor, files: [] };
      const home = author.agent?.worktree ?? null;
      authors.set(actor, author);
      author.files.push({
        ...share,
        path,
        kind,
        worktree,
        home,
        alternatives: namesOf(alternatives),
        others: namesOf(others),
      });
    }
  }
  return [...authors.values()].sort((a, b) => rank(a) - rank(b) || (a.actor < b.actor ? -1 : 1));
}

/** The panel folds a long list, so those with nothing to show come last. */
function rank({ agent, files }: Author): number {
  if (agent?.needs) return 0;
  if (files.length === 0) return 4;
  return agent ? (agent.state === "ended" ? 2 : 1) : 3;
}

function namesOf(shares: AuthorShare[]): string[] {
  return [...new Set(shares.map(({ actor }) => actor))];
}

/** Those that match by themselves, and the others with only their files that match. */
export function filterAuthors(authors: Author[], filter: Filter): Author[] {
  if (!filter.isOn) return authors;
  return authors.flatMap((author) => {
    const { actor, agent } = author;
    const texts = [
      actor,
      agent?.needs ? `needs ${agent.needs}` : agent?.state,
      agent?.branch ?? undefined,
      linkedName(agent?.worktree),
    ];
    const files = filter.keep(
      author.files,
      ({ path, worktree }) => ({
        paths: [path],
        texts: [...texts, worktree ?? undefined],
      }),
      fileTags,
    );
    const isMatch =
      files.length > 0 ||
      filter.matches(author, () => ({ paths: [], texts: [...texts, ...(agent?.waiting_for ?? [])] }));
    return isMatch ? { ...author, files } : [];
  });
}

function linkedName(worktree: string | null | undefined): string | undefined {
  return worktree ? copyName(worktree) : undefined;
}

export function lossSubject({ path, authors, by, how, worktree, removed_worktree }: LostWork): Subject {
  return { paths: [path], texts: [...authors, ...by, how, ...[worktree, removed_worktree].map(linkedName)] };
}

export function conflictSubject({ path, branches, worktrees, actors }: Conflict): Subject {
  return { paths: [path], texts: [...branches, ...actors, ...worktrees.map(linkedName)] };
}
