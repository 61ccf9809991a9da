/** The small parts that every panel uses. Names and paths wrap, since any part of one may be what tells it apart. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { withoutSlash } from "../../../core/keys.js";
import { printable } from "../../../printable.js";
import { folderOf } from "../data/paths.js";
import type { TagText } from "../data/tags.js";
import { age, moment, prose, withSpacesShown } from "./words.js";

/** Clear of the red of refusals and the amber of waits. */
const HUES = [255, 145, 305, 195, 345, 110, 225, 280, 170, 325];
const hues = new Map<string, number>();
const NOTE = { longest: 160, start: 90, end: 40 };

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
      {parent && <wbr />}
      {text.slice(parent.length)}
    </span>
  );
}

export function Actors({ names, joint }: { names: string[]; joint: string }): VNode {
  return (
    <>
      {names.map((name, position) => [
        position > 0 && <span class="muted"> {joint} </span>,
        <Actor key={name} name={name} />,
      ])}
    </>
  );
}

/** A path with its last part stressed. `within` is a folder that goes without saying. */
export function Path({ path, within = "" }: { path: string; within?: string }): VNode {
  const shown = path !== within && path.startsWith(within) ? path.slice(within.length) : path;
  const text = withSpacesShown(printable(shown));
  const folder = folderOf(withoutSlash(text));
  return (
    <span class="path" title={printable(path)}>
      {folder && <span class="muted">{folder}</span>}
      {text.slice(folder.length)}
    </span>
  );
}

/** A long one shows its start and its end, and a button for the rest. */
export function Note({ text }: { text: string }): VNode {
  const [isOpen, setOpen] = useState(false);
  const letters = [...prose(text)];
  const isLong = letters.length > NOTE.longest;
  const shown = isLong && !isOpen ? [...letters.slice(0, NOTE.start), " … ", ...letters.slice(-NOTE.end)] : letters;
  return (
    <p class="note">
      {shown.join("")}{" "}
      {isLong && (
        <button type="button" class="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Show less" : "Show all"}
        </button>
      )}
    </p>
  );
}

export function Tag({ text, hint, tone = "" }: TagText): VNode {
  return (
    <span class={`tag ${tone}`} title={hint}>
      {printable(text)}
    </span>
  );
}

export function Tags({ tags }: { tags: TagText[] }): VNode {
  return (
    <>
      {tags.map((tag, position) => (
        <Tag key={position} {...tag} />
      ))}
    </>
  );
}

export function Age({ at, now }: { at: string; now: number }): VNode {
  return (
    <time dateTime={at} title={moment(at)}>
      {age(now - Date.parse(at))}
    </time>
  );
}
