import { printable } from "../../../printable.js";

const NUMBER = new Intl.NumberFormat("en");
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const number = (value: number): string => NUMBER.format(value);
export const clock = (ms: number): string => CLOCK.format(ms);
/** A time of day, with its date unless that is today's. */
export function when(stamp: string, now: number): string {
  const time = Date.parse(stamp);
  return new Date(time).toDateString() === new Date(now).toDateString() ? clock(time) : DAY.format(time);
}

export const moment = (stamp: string): string => MOMENT.format(Date.parse(stamp));

export function count(amount: number, noun: string): string {
  return `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** An age in its largest unit alone, so that a list of them does not flicker. */
export function age(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

/** A space at either end of a name would not be seen. */
export function withSpacesShown(path: string): string {
  return path.replace(/(?<=^|\/) | (?=$|\/)/g, "␣");
}

/** A note or a message on one line. */
export function prose(text: string): string {
  return printable(text.replace(/\s+/g, " "));
}
