/** Labels behave as on a map: zooming out never makes them unreadable, and the lesser give way. */

import type { BoundingBox12, Core } from "cytoscape";

export const FONT = 14;
export const WIDTH = 155;
/** The smallest that a node's label gets on the screen, in pixels. */
export const SMALLEST = 10.5;
/** The least room for a community and its name, on a phone. */
export const TILE = { width: 94, height: 46 };

const NOTCH = 1.08;
const LABEL = { includeNodes: false, includeOverlays: false, includeUnderlays: false };

/** By how much labels grow at this zoom. It goes in notches, since each change restyles all. */
export const scaleAt = (zoom: number) =>
  NOTCH ** Math.max(Math.ceil(Math.log(SMALLEST / FONT / zoom) / Math.log(NOTCH)), 0);

/** Room goes to the selection and its neighbours, then in the scene's order: the best linked. */
export function relabel(cy: Core): void {
  const scale = scaleAt(cy.zoom());
  cy.batch(() => cy.elements(`[scale != ${scale}]`).data({ scale }));
  const taken: BoundingBox12[] = [];
  const nodes = cy.nodes(":selected").union(cy.nodes().not(".far")).union(cy.nodes());
  const crowded = nodes.nodes().filter((node) => {
    const box = node.boundingBox(LABEL);
    // A box has a margin, which may overlap another's.
    const slack = 4 * scale;
    const meets = ({ x1, x2, y1, y2 }: BoundingBox12) =>
      x1 + slack < box.x2 && box.x1 + slack < x2 && y1 + slack < box.y2 && box.y1 + slack < y2;
    const isCrowded = scale > 1 && taken.some(meets);
    if (!isCrowded) taken.push(node.selected() && !node.isParent() ? node.boundingBox() : box);
    return isCrowded;
  });
  cy.batch(() => {
    cy.nodes().not(crowded).removeClass("crowded");
    crowded.addClass("crowded");
  });
}
