import type { VNode } from "preact";
import { withoutSlash } from "../../../core/keys.js";
import { printable } from "../../../printable.js";
import { folderOf } from "../data/groups.js";

/** Clear of the red of refusals and the amber of waits. */
const HUES = [255, 145, 305, 195, 345, 110, 225, 280, 170, 325];
const hues = new Map<string, number>();

/** The style that gives an element its actor's colour. Sub-agents share their parent's. */
export function colourOf(actor: string): Record<string, string> {
  const [family = ""] = actor.split("/");
  if (!hues.has(family)) hues.set(family, HUES[hues.size % HUES.length] as number);
  return { "--hue": String(hues.get(family)) };
}

export function Actor({ name }: { name: string }): VNode {
  const text = printable(name);
  const parent = folderOf(text);
  return (
    <span class={parent ? "actor sub-agent" : "actor"} style={colourOf(name)} title={text}>
      {parent && <span class="muted">{parent}</span>}
      {text.slice(parent.length)}
    </span>
  );
}

/** A path with its last part stressed. `within` is a folder that goes without saying. */
export function Path({ path, within = "" }: { path: string; within?: string }): VNode {
  const text = printable(path !== within && path.startsWith(within) ? path.slice(within.length) : path);
  const folder = folderOf(withoutSlash(text));
  return (
    <span class="path" title={printable(path)}>
      {folder && <span class="muted">{folder}</span>}
      {text.slice(folder.length)}
    </span>
  );
}
