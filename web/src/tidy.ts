/** Finish a force layout, which leaves long tails, an empty frame and labels on top of each other. */

import type { Core, NodeCollection, NodeSingular, Position } from "cytoscape";
import { FONT, SMALLEST } from "./labels";

/** The drawing's area, in units of the area that its nodes and labels cover. */
const [LEAST_AIR, AIR] = [1.4, 2.6];
const GAP = 8;

interface Box {
  node: NodeSingular;
  x: number;
  y: number;
  w: number;
  h: number;
}

export function tidy(cy: Core): void {
  for (const parent of cy.nodes(":parent")) unclutter(parent.children());
  rearrange(cy.nodes(":orphan"), (boxes) => {
    const covered = boxes.reduce((sum, box) => sum + (box.w + GAP) * (box.h + GAP), 0);
    // Closer, if then every label can be read with all of it in view.
    const inView = 0.6 * cy.width() * cy.height() * (FONT / SMALLEST) ** 2;
    const area = Math.min(Math.max(inView, LEAST_AIR * covered), AIR * covered);
    const shape = (cy.width() || 1) / (cy.height() || 1);
    const width = Math.max(Math.sqrt(area * shape), 0.5 * cy.width());
    spread(boxes, "x", width);
    spread(boxes, "y", width / shape);
    separate(boxes);
  });
}

export function unclutter(nodes: NodeCollection, pinned?: NodeCollection): void {
  rearrange(nodes, (boxes) => separate(boxes, new Set(pinned?.map((node) => node.id()))));
}

/** Move only this node: to the spot nearest to `goal` that none of `others` covers. */
export function squeezeIn(node: NodeSingular, goal: Position, others: NodeCollection): void {
  const taken = others.map(boxOf);
  const { x, y, w, h } = boxOf(node);
  for (let step = 0; ; step++) {
    // A sunflower's spiral, which tries spots evenly and ever further out.
    const [far, turn] = [14 * Math.sqrt(step), 2.4 * step];
    const at = { x: goal.x + far * Math.cos(turn), y: goal.y + far * Math.sin(turn) };
    const covers = (box: Box) =>
      Math.abs(box.x - at.x) < (box.w + w) / 2 + GAP &&
      Math.abs(box.y - at.y) < (box.h + h) / 2 + GAP;
    if (taken.some(covers)) continue;
    node.shift({ x: at.x - x, y: at.y - y });
    return;
  }
}

function boxOf(node: NodeSingular): Box {
  const { x1, y1, w, h } = node.boundingBox();
  return { node, x: x1 + w / 2, y: y1 + h / 2, w, h };
}

function rearrange(nodes: NodeCollection, move: (boxes: Box[]) => void): void {
  const before = nodes.map(boxOf);
  const after = before.map((box) => ({ ...box }));
  move(after);
  after.forEach(({ node, x, y }, at) => {
    const from = before[at] ?? { x, y };
    const leaves = node.isParent() ? node.descendants(":childless") : node;
    leaves.shift({ x: x - from.x, y: y - from.y });
  });
}

/** Fill `length`, keeping the order: halfway between the layout's spacing and an even one. */
function spread(boxes: Box[], axis: "x" | "y", length: number): void {
  const sorted = boxes.toSorted((one, other) => one[axis] - other[axis]);
  const [low = 0, high = 0] = [sorted[0]?.[axis], sorted.at(-1)?.[axis]];
  sorted.forEach((box, rank) => {
    box[axis] = (length / 2) * ((box[axis] - low) / (high - low || 1) + rank / sorted.length);
  });
}

/** Push boxes that overlap apart, the shorter way. */
function separate(boxes: Box[], pinned = new Set<string>()): void {
  for (let round = 0, moved = true; moved && round < 200; round++) {
    moved = false;
    boxes.forEach((one, at) => {
      for (const other of boxes.slice(at + 1)) {
        const x = (one.w + other.w) / 2 + GAP - Math.abs(one.x - other.x);
        const y = (one.h + other.h) / 2 + GAP - Math.abs(one.y - other.y);
        if (x <= 1 || y <= 1) continue;
        const axis = x < y ? "x" : "y";
        const push = (Math.min(x, y) / 2) * (Math.sign(other[axis] - one[axis]) || 1);
        for (const [box, way] of [
          [one, -1],
          [other, 1],
        ] as const) {
          if (pinned.has(box.node.id())) continue;
          box[axis] += way * push;
          moved = true;
        }
      }
    });
  }
}
