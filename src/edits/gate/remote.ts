import { inParts } from "../../client/remote/remote.js";
import { type Connection, Transport } from "../../client/remote/transport.js";
import type { GateRequest, Verdict } from "./commands.js";

export async function askServer(connection: Connection, request: GateRequest): Promise<Verdict> {
  const transport = new Transport(connection);
  const send = (part: object): Promise<Verdict> =>
    transport.json({ method: "POST", path: "api/kiwi/gate", body: { ...request, ...part, clock: Date.now() } });
  if (!("touches" in request)) return send({});

  // Those to be claimed go last, so that they are not taken when anything else has been refused.
  const ordered = request.touches.toSorted((a, b) => Number(a.kind === "claim") - Number(b.kind === "claim"));
  const [first = [], ...rest] = inParts(ordered.map(({ key: _key, ...touch }) => touch));
  const verdict = await send({ touches: first });
  for (const touches of rest) {
    if (request.op === "write" && verdict.held.length + verdict.leftovers.length > 0) break;
    const next = await send({ touches });
    for (const list of ["held", "elsewhere", "lost", "changed", "leftovers"] as const) {
      Object.assign(verdict, { [list]: [...verdict[list], ...next[list]] });
    }
  }
  return verdict;
}
