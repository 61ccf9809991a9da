import { createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import type { Claim } from "../../../core/model.js";
import { cloneOf, madeIn } from "../../../core/scope.js";
import { endOf, span, timeLeft } from "../../../core/time.js";
import { isStale } from "../../../mesh/rules/stale.js";
import { printable } from "../../../printable.js";
import { Actor, colourOf, Note, Path, Tag } from "./labels.js";
import { moment } from "./words.js";

const NEARLY_OVER_MS = 60_000;

export interface RowContext {
  /** The person at the page. */
  actor: string;
  placeOf(claim: Claim): string | undefined;
  onExtend(claim: Claim): void;
  onRelease(claim: Claim): void;
}

export const Rows = createContext({} as RowContext);

interface Props {
  claim: Claim;
  within?: string;
  /** How many wait for it. */
  waiting: number;
  now: number;
}

export function ClaimRow({ claim, within, waiting, now }: Props): VNode {
  const { actor, placeOf, onExtend } = useContext(Rows);
  const { path, claimed_by, claimed_at, expires_at, note, ticket, status, auto } = claim;
  const heldMs = now - Date.parse(claimed_at);
  const leftMs = endOf(claim) - now;
  const place = placeOf(claim);
  return (
    <li class="claim">
      <div class="what">
        <Path path={path} within={within} />
        {waiting > 0 && <Tag tone="amber" text={`${waiting} waiting`} hint="Others are waiting for it" />}
        {status && <Tag tone="red" text="grace period" hint="The holder has disconnected, and may still come back" />}
        {isStale(claim, now) && <Tag tone="outline" text="stale" hint={`Held for ${span(heldMs)}`} />}
        {ticket && <Tag text={ticket} hint="Ticket" />}
        {place && <Tag text={place} hint="Where the claim applies" />}
        {claimed_by.includes("/") && <Tag text="sub-agent" hint="Works under its parent's claims" />}
        {auto && <Tag text="automatic" hint="Taken by the agent's hook as it edited" />}
        {note && <Note text={note} />}
      </div>
      <Actor name={claimed_by} />
      <div
        class={leftMs < NEARLY_OVER_MS ? "left soon" : "left"}
        title={`From ${moment(claimed_at)} until ${moment(expires_at)}`}
      >
        {timeLeft(claim, now)} <span class="muted">left</span>
        <span class="meter" style={{ ...colourOf(claimed_by), "--share": (leftMs / (heldMs + leftMs)).toFixed(2) }} />
      </div>
      <div class="actions">
        {claimed_by === actor && (
          <button type="button" class="small" aria-label={printable(`Extend ${path}`)} onClick={() => onExtend(claim)}>
            Extend
          </button>
        )}
        <ReleaseButton claim={claim} />
      </div>
    </li>
  );
}

export function ReleaseButton({ claim }: { claim: Claim }): VNode {
  const { onRelease } = useContext(Rows);
  const label = printable(`Release ${claim.path}, held by ${claim.claimed_by}`);
  return (
    <button type="button" class="small release" aria-label={label} onClick={() => onRelease(claim)}>
      Release
    </button>
  );
}

/** Names the copy that a claim applies to, in as few words as tell it from the copies of the other claims. */
export function placesAmong(claims: Claim[]): (claim: Claim) => string | undefined {
  const copies = [...new Set(claims.map(madeIn))].filter((copy) => copy !== undefined);
  const hasClones = new Set(copies.flatMap((copy) => cloneOf(copy) ?? [])).size > 1;
  return ({ copy, worktree, resource }) => {
    if (resource) return undefined;
    if (copy === undefined) return worktree && `from worktree ${worktree}`;
    const checkout = worktree ? `worktree ${worktree}` : copies.length > 1 ? "main checkout" : undefined;
    const clone = hasClones && cloneOf(copy);
    return clone ? `clone ${clone.slice(0, 6)}, ${checkout}` : checkout;
  };
}
