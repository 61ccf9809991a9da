import type { VNode } from "preact";
import type { Claim } from "../../../core/model.js";
import { endOf, span, timeLeft } from "../../../core/time.js";
import { isStale } from "../../../mesh/rules/stale.js";
import { printable } from "../../../printable.js";
import { Actor, colourOf, Path } from "./names.js";
import { moment, prose } from "./words.js";

const NEARLY_OVER_MS = 60_000;

interface Props {
  claim: Claim;
  within: string;
  /** How many wait for it. */
  waiting: number;
  now: number;
  onRelease(claim: Claim): void;
}

export function ClaimRow({ claim, within, waiting, now, onRelease }: Props): VNode {
  const { path, claimed_by, claimed_at, expires_at, note, ticket, worktree, status, auto } = claim;
  const heldMs = now - Date.parse(claimed_at);
  const leftMs = endOf(claim) - now;
  return (
    <li class="claim">
      <div class="what">
        <Path path={path} within={within} />
        {waiting > 0 && <Tag tone="amber" text={`${waiting} waiting`} hint="Others are in line for it" />}
        {status && <Tag tone="red" text="grace period" hint="The holder has disconnected, and may still come back" />}
        {isStale(claim, now) && <Tag tone="outline" text="stale" hint={`Held for ${span(heldMs)}`} />}
        {ticket && <Tag text={ticket} hint="Ticket" />}
        {worktree && <Tag text={`worktree ${worktree}`} hint="The linked worktree in which the holder works" />}
        {claimed_by.includes("/") && <Tag text="sub-agent" hint="Works under its parent's claims" />}
        {auto && <Tag text="automatic" hint="Taken by the agent's hook as it edited" />}
        {note && (
          <p class="note" title={prose(note)}>
            {prose(note)}
          </p>
        )}
      </div>
      <Actor name={claimed_by} />
      <div
        class={leftMs < NEARLY_OVER_MS ? "left soon" : "left"}
        title={`From ${moment(claimed_at)} until ${moment(expires_at)}`}
      >
        {timeLeft(claim, now)} <span class="muted">left</span>
        <span class="meter" style={{ ...colourOf(claimed_by), "--share": (leftMs / (heldMs + leftMs)).toFixed(2) }} />
      </div>
      <ReleaseButton claim={claim} onRelease={onRelease} />
    </li>
  );
}

export function ReleaseButton({ claim, onRelease }: Pick<Props, "claim" | "onRelease">): VNode {
  const label = printable(`Release ${claim.path}, held by ${claim.claimed_by}`);
  return (
    <button type="button" class="release" aria-label={label} onClick={() => onRelease(claim)}>
      Release
    </button>
  );
}

export function Tag({
  text,
  hint,
  tone = "",
}: {
  text: string;
  hint?: string;
  tone?: "" | "amber" | "red" | "outline";
}): VNode {
  return (
    <span class={`tag ${tone}`} title={hint}>
      {printable(text)}
    </span>
  );
}
