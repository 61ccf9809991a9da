/** How Windows and macOS differ from Linux, played by standing between the store and its file-system calls. */
import fs from "node:fs";
import { expect, test } from "vitest";
import { claim } from "../../../src/core/claim.js";
import { fail, type Interceptor, intercepting, unseen } from "../../faults/disk/calls.js";
import { leaseFiles, scratch } from "../../support/scratch.js";
import { MINUTE, targets } from "../../support/world.js";
import { ageLock, as, claimAs, filesIn, held, heldBy, openEngine, stateOf } from "./support.js";

test.for(["mkdirSync", "statSync"])("EPERM from %s on a lock that is being deleted is waited out", async (name) => {
  const root = scratch();
  await claimAs("A", root, "a");
  fs.mkdirSync(stateOf(root, "lock"));
  ageLock(root);
  let refusals = 0;
  const deleting: Interceptor = (call) =>
    call.name === name && call.args[0] === stateOf(root, "lock") && refusals++ < 3
      ? fail(call, "EPERM")
      : call.proceed();
  await intercepting(root, deleting, () => claimAs("B", root, "b"));
  expect(refusals).toBeGreaterThan(3);
  expect(await held(root)).toEqual(["a A", "b B"]);
});

test.for([
  ["can be moved, but neither replaced nor deleted", false],
  ["cannot even be moved", true],
] as const)("a lease file that a reader has open, which %s, fails no change", async ([, isPinned]) => {
  const root = scratch();
  await claimAs("A", root, "a");
  const open = fs.statSync(filesIn(root, "leases")[0]!).ino;
  // So that no later file gets its number.
  fs.linkSync(filesIn(root, "leases")[0]!, `${scratch()}/link`);
  const isOpen = (path: unknown) =>
    typeof path === "string" && unseen(() => fs.statSync(path, { throwIfNoEntry: false })?.ino === open);
  const windows: Interceptor = (call) => {
    const [from, to] = call.args;
    if (call.name === "renameSync" && (isOpen(to) || (isPinned && isOpen(from)))) return fail(call, "EPERM");
    return /^(unlink|rm)Sync/.test(call.name) && isOpen(from) ? fail(call, "EBUSY") : call.proceed();
  };
  await intercepting(root, windows, async () => {
    await as("A", root, (claims) => claims.transfer("a", "B"));
    await expect(claimAs("C", root, "a")).rejects.toMatchObject(heldBy("B"));
    await as("B", root, (claims) => claims.release("a"));
    await claimAs("C", root, "c");
    expect(await held(root)).toEqual(["c C"]);
  });
  await claimAs("C", root, "d");
  expect(Object.keys(leaseFiles(root)).sort()).toEqual(["c", "d"]);
  expect(fs.readdirSync(stateOf(root, "staging"))).toEqual([]);
});

test.for([
  ["a command syncs only after it has let go of the lock", {}, false],
  ["a server that must be durable syncs before it answers", { resident: true, durable: true }, true],
] as const)("%s", async ([, options, underLock]) => {
  const root = scratch();
  await claimAs("A", root, "a");
  const syncs: boolean[] = [];
  const watching: Interceptor = ({ name, proceed }) => {
    if (/^f(data)?sync/.test(name)) syncs.push(unseen(() => fs.existsSync(stateOf(root, "lock"))));
    return proceed();
  };
  await intercepting(root, watching, () =>
    openEngine(root, options).run(claim, { actor: "B", targets: targets("b"), durationMs: MINUTE }),
  );
  expect(syncs).toEqual([underLock]);
});
