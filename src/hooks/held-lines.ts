/** Whose uncommitted lines are at some paths, for the commands that no hook judges. */
import { dirname, join } from "node:path";
import type { Caller } from "../core/actors.js";
import { AUTO_LEASE_MS } from "../core/duration.js";
import type { Claim } from "../core/model.js";
import { expiryAfter, stamp } from "../core/time.js";
import { type Repository, repositoryAround } from "../git/repository.js";
import { groupBy } from "../maps.js";
import { pathIn } from "../record/paths.js";
import { withRecord } from "../record/record.js";
import { type AgentRecord, holderOf } from "../sessions/agents.js";
import { scanUnlessCommitting } from "../sessions/in-flight.js";
import type { ResolvedPath } from "../workspace/paths.js";
import { pathFrom } from "../workspace/stat.js";
import type { Workspace } from "../workspace/workspace.js";
import { type Finding, judge } from "./policy.js";
import { riskTo } from "./risks.js";
import { AgentSituation } from "./situation.js";

/**
 * The files at or under these paths in which another working agent has lines. Each is given as the automatic claim
 * that the agent would have if the claim had not passed to the file's latest writer. Its fence is 0, as none was granted.
 */
export function heldByLines(workspace: Workspace, caller: Caller, paths: ResolvedPath[]): Claim[] {
  const now = Date.now();
  return [...groupBy(paths, (path) => copyOf(path)?.top)].flatMap(([top, inCopy]) => {
    const copy = top && repositoryAround(top);
    if (!copy) return [];
    const situation = new AgentSituation(copy, caller, now);
    const findings = withRecord(
      copy,
      (record) => {
        const inTheWay = (within: string[]): Finding[] =>
          judge(
            situation,
            record.changes(within).map((change) => riskTo(copy, "alter", change)),
          ).findings.filter(({ decision }) => decision === "refuse");
        const found = inTheWay(inCopy.map(({ file, isFolder }) => pathIn(copy, file, isFolder)));
        if (found.length === 0) return [];
        // They may have been committed or removed since the last hook.
        const files = found.map(({ risk }) => pathIn(copy, risk.subject));
        scanUnlessCommitting(record, copy, files);
        return inTheWay(files);
      },
      { readOnly: true },
    );
    return findings.map(({ risk, author }): Claim => {
      const agent = situation.authorNamed(author);
      return {
        path: pathFrom(inCopy[0]?.top ?? workspace.root, risk.subject),
        copy: workspace.copy,
        claimed_by: agent ? holderOf(agent) : author,
        claimed_at: stamp(risk.at),
        expires_at: expiryAfter(now, AUTO_LEASE_MS),
        fence: 0,
        auto: true,
        note: "has uncommitted lines in it",
      };
    });
  });
}

/** The files at or under a path in which these agents have lines, in the path's copy and in those at `tops`. */
export function changedBy(agents: AgentRecord[], path: ResolvedPath, tops: string[]): string[] {
  const own = copyOf(path);
  if (!own) return [];
  const others = tops.flatMap((top) => (top === own.top ? [] : (repositoryAround(top) ?? [])));
  return [own, ...others].flatMap((copy) =>
    withRecord(copy, (record) => record.changes([pathIn(own, path.file, path.isFolder)]), { readOnly: true })
      .filter(({ authors }) => agents.some(({ actor }) => authors.includes(actor)))
      .map((change) => join(copy.top, change.path)),
  );
}

function copyOf({ file, isFolder }: ResolvedPath): Repository | undefined {
  return repositoryAround(isFolder ? file : dirname(file));
}
