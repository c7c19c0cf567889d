/** How verdicts are worded, on a button before and in the status line after. */

import { counted } from "../dom";
import type { Action, Sort } from "./data";

const NOUNS: Record<Sort, string> = {
  claim: "claim",
  warned: "claim",
  departed: "claim",
  markup: "name or link",
  departed_markup: "name or link",
  note: "note",
  proposal: "proposal",
  gone: "gone claim",
};
const VERBS = {
  accept: ["accept", "accepted"],
  reject: ["reject", "rejected"],
  keep: ["keep", "kept"],
  drop: ["drop", "dropped"],
  done: ["mark done", "marked done"],
} as const;

/** As in "3 claims and 12 names or links". */
export function amount(sorts: Sort[]): string {
  const counts = new Map<string, number>();
  for (const sort of sorts) counts.set(NOUNS[sort], (counts.get(NOUNS[sort]) ?? 0) + 1);
  const parts = [...counts].map(([noun, n]) => counted(n, noun).replace(" or links", "s or links"));
  return parts.join(parts.length > 2 ? ", " : " and ");
}

/** As in "Accept 3 claims, reject 1 claim". What has left its note is kept or dropped. */
export function verdictInWords(given: [Sort, Action][], tense: "present" | "past"): string {
  const verbOf = ([sort, action]: [Sort, Action]) =>
    sort === "gone" && action !== "done" ? (action === "accept" ? "keep" : "drop") : action;
  const parts = Object.entries(VERBS).flatMap(([verb, [present, past]]) => {
    const sorts = given.filter((each) => verbOf(each) === verb).map(([sort]) => sort);
    return sorts.length ? [`${tense === "past" ? past : present} ${amount(sorts)}`] : [];
  });
  return parts.join(", ").replace(/^./, (first) => first.toUpperCase());
}
