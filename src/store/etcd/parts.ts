/** Values that are too large for one request. Parts count for nothing until a single later write points to them. */
import type { Cluster } from "./cluster.js";
import { numbered } from "./layout.js";
import { get, put, under } from "./wire.js";

/** Well under etcd's default limit of 1.5 MiB a request, and small enough not to delay its heartbeats. */
export const PART_BYTES = 256 * 1024;
const PARTS_PER_READ = 8;

export async function writeParts(cluster: Cluster, folder: string, bytes: Buffer): Promise<void> {
  for (let start = 0; start < bytes.length; start += PART_BYTES) {
    await cluster.run(put(numbered(folder, start), bytes.subarray(start, start + PART_BYTES)));
  }
}

/** As much as is still there. The value is gzip, whose checksum tells whether that is all of it. */
export async function readParts(cluster: Cluster, folder: string): Promise<Buffer> {
  const parts: Buffer[] = [];
  for (;;) {
    const rest = under(folder, numbered(folder, parts.length * PART_BYTES));
    const [page = []] = await cluster.run(get(rest, PARTS_PER_READ));
    parts.push(...page.map(({ value }) => value));
    if (page.length < PARTS_PER_READ) return Buffer.concat(parts);
  }
}
