/** The bar under the canvas: the way back, and what the view holds. */

import { type Graph, isRetired, isUnreviewed, type Node } from "./data";
import { button, type Child, counted, h } from "./dom";
import type { Extras } from "./extras";
import { type Place, STEP } from "./place";
import type { View } from "./view";

interface Shown {
  readonly graph: Graph;
  readonly view: View;
  readonly place: Place;
  readonly extras: Extras;
  showWhole(): void;
  showMore(): void;
}

/** Counted as everywhere else in mykg: a name, a source, and what is retired or done is no claim. */
export function tally({ nameTypes }: Graph, nodes: Node[]): string {
  const sources = nodes.filter(({ type }) => type === "source").length;
  const retired = nodes.filter(isRetired).length;
  const done = nodes.filter((node) => node.done && !isRetired(node)).length;
  const names = nodes.filter((node) => nameTypes.includes(node.type) && !isRetired(node)).length;
  const claims = nodes.length - names - sources - retired - done;
  const counts = [
    (claims > 0 || !nodes.length) && counted(claims, "claim"),
    names > 0 && counted(names, "name"),
    retired > 0 && `${retired.toLocaleString("en")} retired`,
    done > 0 && `${done.toLocaleString("en")} done`,
    sources > 0 && counted(sources, "source"),
  ];
  return counts.filter(Boolean).join(", ");
}

export function statusOf(viewer: Shown): Child[] {
  const { graph, view, place, extras } = viewer;
  const { left } = view;
  const all = [...new Set([...view.members, ...view.drawn])];
  const held = extras.isBare ? counted(all.length, "node") : tally(graph, all);
  const waiting = all.filter(isUnreviewed).length;
  return [
    !!(place.part || place.hide) && button("← Whole graph", () => viewer.showWhole()),
    // Between two buttons, a phone has room for no more than one total.
    h("span", {}, left ? `${view.drawn.size} of ${all.length.toLocaleString("en")} drawn` : held),
    left > 0 && button(`Show ${Math.min(left, STEP)} more`, () => viewer.showMore()),
    waiting > 0 && h("span", { className: "key" }, `${waiting.toLocaleString("en")} unreviewed`),
  ];
}
