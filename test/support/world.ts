import { KiwiError } from "../../src/errors.js";
import { claim } from "../../src/rules/claim.js";
import { withoutSlash } from "../../src/rules/keys.js";
import { listClaims } from "../../src/rules/queries.js";
import { release } from "../../src/rules/release.js";
import { decide, type Rule } from "../../src/rules/rule.js";
import { Group } from "../../src/store/group.js";
import { Table } from "../../src/store/table.js";

export const MINUTE = 60_000;
export const target = (path: string) => ({ key: withoutSlash(path), path });
export const targets = (paths: string) => paths.split(" ").map(target);

/** The rules on a table in memory, with a clock that is moved by hand. Paths are separated by spaces. */
export class World {
  table = new Table();
  now = Date.parse("2027-01-01T14:00:00.400Z");
  events: any[] = [];

  run<Command, Reply>(rule: Rule<Command, Reply>, command: Command): any {
    const group = new Group(this.table);
    const reply = decide(group, rule, command, this.now);
    this.events.push(...group.events);
    return reply instanceof KiwiError ? reply.toJSON() : reply;
  }

  claim(actor: string, paths: string, options = {}) {
    return this.run(claim, { actor, targets: targets(paths), durationMs: 30 * MINUTE, ...options });
  }

  release(actor: string, paths: string, options = {}) {
    return this.run(release, { actor, targets: targets(paths), ...options });
  }

  /** `path holder` for each live claim, oldest first. */
  held() {
    return listClaims(this.table, {}, this.now).map(({ path, claimed_by }) => `${path} ${claimed_by}`);
  }
}
