export const GROUPINGS = ["folder", "actor", "ticket"] as const;

export type Grouping = (typeof GROUPINGS)[number];

/** What the person chose to see. It lives in the URL, as `?q=` and `?by=`. */
export interface View {
  query: string;
  grouping: Grouping;
}

export function viewFrom(search: string): View {
  const params = new URLSearchParams(search);
  return { query: params.get("q") ?? "", grouping: GROUPINGS.find((name) => name === params.get("by")) ?? "folder" };
}

export function searchFor({ query, grouping }: View): string {
  const params = new URLSearchParams();
  if (query) params.set("q", query);
  if (grouping !== "folder") params.set("by", grouping);
  return params.toString();
}
