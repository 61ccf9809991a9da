// The claim commands, and the hooks around an edit, with few leases in the store and with many.
import { Agent, hooksOf } from "../agent.js";
import { addLeases, committedRepository, inTurn, KIWI, msOf, run } from "../harness.js";
import { count, report } from "../table.js";

const ROUNDS = 21;

export default async function () {
  for (const leases of [10, 100_000]) {
    const cwd = committedRepository({ "a.ts": "a\n", "b.ts": "edit 0;\n" });
    await addLeases(cwd, leases);
    const agent = await new Agent(cwd, "one").begin();
    const command = (name) => [`\`kiwi ${name}\``, () => msOf(run(process.execPath, [KIWI, name, "a.ts"], { cwd }))];
    const { node, edit, ...times } = await inTurn(ROUNDS, {
      ...Object.fromEntries(["claim", "check", "release"].map(command)),
      edit: (round) => hooksOf(agent.edit("b.ts", `edit ${round};`, `edit ${round + 1};`)),
    });
    const column = `${count(leases)} leases`;
    for (const [label, time] of Object.entries(times)) report(label, time / node, { column, atMost: 2.3 });
    report("An edit's hooks", edit / node, { column, atMost: 3.8 });
  }
}
