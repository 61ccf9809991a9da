const LENGTH = 6;

/**
 * Six letters and digits that depend on the whole text, since ids that start with a time share their first characters.
 * It is 64-bit FNV-1a: `node:crypto` takes longer to load than a hook has to spare.
 */
export function digest(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36).padStart(LENGTH, "0").slice(-LENGTH);
}
