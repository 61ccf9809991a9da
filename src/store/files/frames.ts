import { crc32 } from "node:zlib";

/**
 * A frame is RS, a checksum, a space, JSON and LF. JSON holds neither RS nor LF, so a write that was cut short never
 * becomes a frame, whatever is appended after it; and a whole line that fails its checksum is damage, not a crash.
 */
const RS = 0x1e;
const LF = 0x0a;
const HEAD_BYTES = 10;

export interface Frame {
  /** `undefined` if the line is damaged. */
  value: unknown;
  /** The offset just past it. */
  end: number;
}

export function checksum(content: string | Buffer): string {
  return crc32(content).toString(16).padStart(8, "0");
}

export function encodeFrame(value: object): string {
  const json = JSON.stringify(value);
  return `\x1e${checksum(json)} ${json}\n`;
}

export function* decodeFrames(bytes: Buffer): Generator<Frame> {
  for (let start = 0, end = bytes.indexOf(LF); end !== -1; start = end + 1, end = bytes.indexOf(LF, start)) {
    const frameStart = bytes.lastIndexOf(RS, end);
    const json = bytes.subarray(frameStart + HEAD_BYTES, end);
    const isSound =
      frameStart >= start &&
      json.length > 0 &&
      bytes.toString("latin1", frameStart + 1, frameStart + HEAD_BYTES - 1) === checksum(json);
    yield { value: isSound ? JSON.parse(json.toString()) : undefined, end: end + 1 };
  }
}
