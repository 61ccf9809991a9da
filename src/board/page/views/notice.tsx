import type { VNode } from "preact";
import { useContext, useEffect } from "preact/hooks";
import type { Claim } from "../../../core/model.js";
import { claimSubject, type Filter } from "../data/filter.js";
import { Rows } from "./claim-row.js";
import { prose } from "./words.js";

const SHOWN_MS = 10_000;

/** How a change went. */
export interface Outcome {
  text: string;
  isProblem?: boolean;
  /** The claim that it made. */
  claim?: Claim;
}

interface Props {
  outcome: Outcome | undefined;
  filter: Filter;
  onClearFilter(): void;
  onDismiss(): void;
}

/** Word of the latest change. It goes by itself, unless it leaves something to do. */
export function Notice({ outcome, filter, onClearFilter, onDismiss }: Props): VNode {
  const { tagsOf } = useContext(Rows);
  const isHidden = outcome?.claim && !filter.matches(outcome.claim, claimSubject, tagsOf);
  useEffect(() => {
    const timer = outcome && !outcome.isProblem && !isHidden ? setTimeout(onDismiss, SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [outcome, isHidden]);
  return (
    <div aria-live="polite">
      {outcome && (
        <div class={outcome.isProblem ? "notice problem" : "notice"}>
          <p>
            {prose(outcome.text)} {isHidden && "The filter hides it."}
          </p>
          {isHidden && (
            <button type="button" class="small" onClick={onClearFilter}>
              Clear the filter
            </button>
          )}
          <button type="button" class="small" onClick={onDismiss}>
            Dismiss
          </button>
        </div>
      )}
    </div>
  );
}
