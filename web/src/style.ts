/** The canvas's style, in the colours that the page has now. */

import type { NodeSingular, Singular, StylesheetJson } from "cytoscape";
import { FONT, SMALLEST, TILE, WIDTH } from "./labels";

const scaled = (size: number) => (element: Singular) => size * element.data("scale");

/** Nodes shrink more slowly than the space between them, so that they can still be hit. */
const size = (node: Singular) => node.data("size") * Math.sqrt(node.data("scale"));

export function styleIn(element: HTMLElement): StylesheetJson {
  const colour = (name: string) => {
    element.style.color = `var(--${name})`;
    return getComputedStyle(element).color;
  };
  const [ink, muted, card, accent, warn, good] = [
    "ink",
    "muted",
    "card",
    "accent",
    "warn",
    "good",
  ].map(colour);
  const font = { "font-family": "Inter, system-ui, sans-serif" };
  const slice = (number: number, part: number) => (node: NodeSingular) =>
    node.data("slices")[number]?.[part] ?? (part ? 0 : "grey");
  const pie = Array.from({ length: 8 }, (_, number) => [
    [`pie-${number + 1}-background-color`, slice(number, 0)],
    [`pie-${number + 1}-background-size`, slice(number, 1)],
  ]);
  const rules: Record<string, object> = {
    node: {
      ...font,
      label: "data(label)",
      width: size,
      height: size,
      "background-color": "data(colour)",
      color: ink,
      "font-size": scaled(FONT),
      "text-valign": "bottom",
      "text-margin-y": scaled(4),
      "text-wrap": "wrap",
      "text-max-width": scaled(WIDTH),
      "text-outline-color": card,
      "text-outline-width": scaled(2.5),
      "text-events": "yes",
      "z-index": 1,
    },
    "node.doubted": {
      "background-opacity": 0.35,
      "border-color": "data(colour)",
      "border-width": 2,
    },
    "node.retired": { "background-opacity": 0, "border-color": muted, color: muted },
    "node.source": { shape: "round-rectangle" },
    "node.group": Object.fromEntries(pie.flat()),
    "node.tile": {
      label: "data(name)",
      width: (node: Singular) => 10 + size(node) / 8,
      height: (node: Singular) => 10 + size(node) / 8,
      "font-size": scaled(SMALLEST),
      "text-margin-y": 2,
      "text-max-width": scaled(TILE.width - 4),
    },
    ":parent": {
      shape: "round-rectangle",
      "background-opacity": 0.07,
      "border-color": "data(colour)",
      "border-width": 1.5,
      "font-weight": 600,
      "text-valign": "top",
      "text-margin-y": -4,
      "text-max-width": scaled(220),
      padding: 10,
    },
    "node.unreviewed": { "border-color": warn, "border-style": "dashed", "border-width": 2.5 },
    "node.fresh": { "underlay-color": good, "underlay-opacity": 0.3, "underlay-padding": 12 },
    "node.fresh:childless": { "underlay-shape": "ellipse" },
    edge: {
      ...font,
      label: "data(label)",
      width: "data(width)",
      "curve-style": "bezier",
      "line-color": muted,
      "line-opacity": 0.45,
      "target-arrow-color": muted,
      "target-arrow-shape": "triangle",
      "arrow-scale": 0.8,
      color: muted,
      "font-size": scaled(12),
      "text-rotation": "autorotate",
      "text-outline-color": card,
      "text-outline-width": 2,
    },
    "edge.derived": { "line-style": "dashed" },
    "edge.mention": { "line-style": "dotted", "target-arrow-shape": "none" },
    "edge.tie": { "line-opacity": 0.25, "target-arrow-shape": "none" },
    "edge.tile": { display: "none" },
    "edge.dense": { "text-opacity": 0, "line-opacity": 0.25 },
    "edge[scale > 1.3]": { "text-opacity": 0 },
    "edge.near": {
      "text-opacity": 1,
      "line-color": accent,
      "target-arrow-color": accent,
      "line-opacity": 0.9,
    },
    "edge.unreviewed": {
      "line-style": "dashed",
      "line-color": warn,
      "line-opacity": 0.9,
      "target-arrow-color": warn,
      color: warn,
    },
    "node:selected, node.aimed": {
      "outline-color": accent,
      "outline-width": 3,
      "outline-offset": 3,
    },
    // Not `opacity`, which a box would pass on to the nodes in it.
    "node.far": { "text-opacity": 0.25, "border-opacity": 0.25 },
    "node.far:childless": { opacity: 0.25, "text-opacity": 1 },
    "node.far.fresh": { opacity: 1 },
    "edge.far": { opacity: 0.25, "text-opacity": 0 },
    "edge.near[scale > 2]": { "text-opacity": 0 },
    // Behind the nodes that have a label, which they would cover.
    "node.crowded": { "text-opacity": 0, "text-events": "no", "z-index": 0 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
