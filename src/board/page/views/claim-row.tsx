import { createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import type { Claim } from "../../../core/model.js";
import { endOf, timeLeft } from "../../../core/time.js";
import { printable } from "../../../printable.js";
import type { TagText } from "../data/tags.js";
import { Actor, colourOf, Note, Path, Tag, Tags } from "./labels.js";
import { moment } from "./words.js";

const NEARLY_OVER_MS = 60_000;

export interface RowContext {
  /** The person at the page. */
  actor: string;
  placeOf(claim: Claim): string | undefined;
  tagsOf(claim: Claim): TagText[];
  /** Whether it is the claim that was last made on this page, which is kept in sight. */
  isLatest(claim: Claim): boolean;
  onExtend(claim: Claim): void;
  onRelease(claim: Claim): void;
}

export const Rows = createContext({} as RowContext);

interface Props {
  claim: Claim;
  within?: string;
  now: number;
}

export function ClaimRow({ claim, within, now }: Props): VNode {
  const { actor, tagsOf, isLatest, onExtend } = useContext(Rows);
  const { path, claimed_by, claimed_at, expires_at, note } = claim;
  const heldMs = now - Date.parse(claimed_at);
  const leftMs = endOf(claim) - now;
  return (
    <li class={isLatest(claim) ? "claim latest" : "claim"}>
      <div class="what">
        <Path path={path} within={within} />
        <Tags tags={tagsOf(claim)} />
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

/** For a claim that is shown away from its row: another copy may have one on the same path. */
export function Place({ claim }: { claim: Claim }): VNode | null {
  const place = useContext(Rows).placeOf(claim);
  return place ? <Tag text={place} hint="Where the claim applies" /> : null;
}
