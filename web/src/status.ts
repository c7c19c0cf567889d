/** The bar under the canvas: the way back, and what the view holds. */

import { isRetired, isUnreviewed, type Node } from "./data";
import { button, type Child, counted, h } from "./dom";
import type { Extras } from "./extras";
import { type Place, STEP } from "./place";
import type { View } from "./view";

interface Shown {
  readonly view: View;
  readonly place: Place;
  readonly extras: Extras;
  showWhole(): void;
  showMore(): void;
}

/** Counted as everywhere else in mykg: what is retired or done, and a source, is no claim. */
export function tally(nodes: Node[], noun = "claim"): string {
  const sources = nodes.filter(({ type }) => type === "source").length;
  const retired = nodes.filter(isRetired).length;
  const done = nodes.filter((node) => node.done && !isRetired(node)).length;
  const claims = nodes.length - sources - retired - done;
  const counts = [
    (claims > 0 || !nodes.length) && counted(claims, noun),
    retired > 0 && `${retired.toLocaleString("en")} retired`,
    done > 0 && `${done.toLocaleString("en")} done`,
    sources > 0 && counted(sources, "source"),
  ];
  return counts.filter(Boolean).join(", ");
}

export function statusOf(viewer: Shown): Child[] {
  const { view, place, extras } = viewer;
  const { left } = view;
  const all = [...new Set([...view.members, ...view.drawn])];
  const some = left ? `${view.drawn.size} drawn of ` : "";
  const waiting = all.filter(isUnreviewed).length;
  return [
    !!(place.part || place.hide) && button("← Whole graph", () => viewer.showWhole()),
    h("span", {}, some + tally(all, extras.isBare ? "node" : "claim")),
    left > 0 && button(`Show ${Math.min(left, STEP)} more`, () => viewer.showMore()),
    waiting > 0 && h("span", { className: "key" }, `${waiting.toLocaleString("en")} unreviewed`),
  ];
}
