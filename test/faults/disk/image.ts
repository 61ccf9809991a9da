import fs from "node:fs";
import { join } from "node:path";

/** All that is in a folder, by relative path, parents first. A folder has no bytes. */
export type Image = Map<string, { inode: number; bytes?: Buffer }>;

export function capture(folder: string, image: Image = new Map(), inside = ""): Image {
  if (!fs.existsSync(folder)) return image;
  for (const name of fs.readdirSync(join(folder, inside)).sort()) {
    const path = join(inside, name);
    const stats = fs.statSync(join(folder, path));
    image.set(path, { inode: stats.ino, bytes: stats.isFile() ? fs.readFileSync(join(folder, path)) : undefined });
    if (stats.isDirectory()) capture(folder, image, path);
  }
  return image;
}

export function restore(folder: string, image: Image) {
  fs.rmSync(folder, { recursive: true, force: true });
  if (image.size > 0) fs.mkdirSync(folder, { recursive: true });
  for (const [path, { bytes }] of image) {
    if (bytes) fs.writeFileSync(join(folder, path), bytes);
    else fs.mkdirSync(join(folder, path));
  }
}

export function isSame(a: Image, b: Image) {
  return a.size === b.size && [...a].every(([path, { bytes }]) => b.has(path) && isEqual(bytes, b.get(path)!.bytes));
}

export function bytesByInode(image: Image) {
  return new Map([...image.values()].flatMap(({ inode, bytes }) => (bytes ? [[inode, bytes] as const] : [])));
}

/** The ways in which the step from `before` to `after` may have been cut short: one byte in, half way, one byte short. */
export function torn(before: Image, after: Image): Image[] {
  const older = bytesByInode(before);
  return changedSince(older, after).flatMap(([inode, bytes]) => {
    const old = older.get(inode) ?? Buffer.alloc(0);
    const start = bytes.findIndex((byte, at) => byte !== old[at]);
    const cuts = start === -1 ? [] : [start + 1, (start + bytes.length) >> 1, bytes.length - 1];
    return cuts.map((cut) => withBytes(after, [[inode, Buffer.concat([bytes.subarray(0, cut), old.subarray(cut)])]]));
  });
}

/** What a power cut may leave: every name, and the unsynced content of any choice of files. */
export function afterPowerCut(image: Image, synced: Map<number, Buffer>): Image[] {
  const lost = changedSince(synced, image).map(([inode]) => [inode, synced.get(inode) ?? Buffer.alloc(0)] as const);
  const choices = lost.reduce<(typeof lost)[]>((sets, one) => sets.flatMap((set) => [set, [...set, one]]), [[]]);
  return choices.map((choice) => withBytes(image, choice));
}

function changedSince(older: Map<number, Buffer>, image: Image) {
  return [...bytesByInode(image)].filter(([inode, bytes]) => !bytes.equals(older.get(inode) ?? Buffer.alloc(0)));
}

function withBytes(image: Image, changes: (readonly [number, Buffer])[]): Image {
  const changed = new Map(changes);
  return new Map([...image].map(([path, { inode, bytes }]) => [path, { inode, bytes: changed.get(inode) ?? bytes }]));
}

function isEqual(a?: Buffer, b?: Buffer) {
  return a && b ? a.equals(b) : a === b;
}
