import { base64, hasEtcd, startCluster } from "../../etcd/members.js";
import { atCleanUp, repository, startKiwi } from "../harness.js";
import { compareLoads, filesOf, rawRequest, workloadFiles } from "../load.js";
import { report } from "../table.js";

/** The same cycle with no kiwi: put a key if it is absent, and delete it if it is still one's own. */
function oneTransactionPerCall(client) {
  const value = base64(JSON.stringify({ claimed_by: `agent:${client}`, expires_at: "2027-01-01T14:30:00Z" }));
  const claim = (key) => ({
    compare: [{ key, target: "CREATE", create_revision: 0 }],
    success: [{ request_put: { key, value } }],
  });
  const release = (key) => ({
    compare: [{ key, target: "VALUE", value }],
    success: [{ request_delete_range: { key } }],
  });
  return [claim, release].flatMap((txn) =>
    filesOf(client).map((path) => rawRequest("POST", "/v3/kv/txn", {}, txn(base64(`plain/${path}`)))),
  );
}

export default async function () {
  if (!hasEtcd()) return console.log("  skipped: etcd is not installed (Debian's package is etcd-server)");
  const clients = 32;
  const files = await startKiwi(repository(workloadFiles()));
  for (const size of [1, 3]) {
    const cluster = await startCluster(size);
    atCleanUp(() => cluster.stop());
    // Both go straight to the leader.
    const { port } = await cluster.leader();
    const server = await startKiwi(repository(workloadFiles()), ["--store", `etcd://127.0.0.1:${port}/bench`]);
    const { plain, ...kiwi } = await compareLoads({
      plain: { port, clients, cycleOf: oneTransactionPerCall },
      etcd: { port: server.port, clients },
      files: { port: files.port, clients },
    });
    for (const [store, { perSecond }] of Object.entries(kiwi)) {
      const column = size > 1 ? "Three members" : "One member";
      report(`kiwi on ${store}, to one etcd transaction a call`, perSecond / plain.perSecond, { column, atLeast: 2 });
    }
    await server.stop();
    await cluster.stop();
  }
}
