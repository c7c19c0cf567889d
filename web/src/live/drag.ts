/** Dragging from one node to another with Shift held. */

import type { Node } from "../data";
import { h } from "../dom";
import type { Viewer } from "../viewer";

export function onShiftDrag(viewer: Viewer, join: (src: Node, dst: Node) => void): void {
  const { root, stage, canvas } = viewer;
  const pointOf = ({ clientX, clientY }: MouseEvent) => {
    const { left, top } = stage.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  };
  /** The smallest there, since a box lies under the nodes in it. */
  const nodeAt = (event: MouseEvent) => {
    const { x, y } = pointOf(event);
    const under = canvas.cy.nodes("[node]").filter((node) => {
      const { x1, x2, y1, y2 } = node.renderedBoundingBox();
      return !node.hasClass("source") && x > x1 && x < x2 && y > y1 && y < y2;
    });
    return under.empty() ? undefined : under.min((node) => node.width()).ele;
  };

  const begin = (down: MouseEvent) => {
    const isOnStage = stage.contains(down.target as Element);
    const src: Node | undefined =
      down.shiftKey && isOnStage ? nodeAt(down)?.data("node") : undefined;
    if (!src) return;
    // Or Cytoscape would move the node, and the browser select text.
    down.stopPropagation();
    down.preventDefault();
    const from = pointOf(down);
    const band = stage.appendChild(h("div", { className: "band" }));
    const move = (event: MouseEvent) => {
      const [dx, dy] = [pointOf(event).x - from.x, pointOf(event).y - from.y];
      Object.assign(band.style, {
        translate: `${from.x}px ${from.y}px`,
        rotate: `${Math.atan2(dy, dx)}rad`,
        width: `${Math.hypot(dx, dy)}px`,
      });
      canvas.cy.nodes(".aimed").removeClass("aimed");
      nodeAt(event)?.addClass("aimed");
    };
    const end = (event: MouseEvent) => {
      removeEventListener("mousemove", move);
      band.remove();
      canvas.cy.nodes().removeClass("aimed");
      const dst: Node | undefined = nodeAt(event)?.data("node");
      if (dst && dst.id !== src.id) join(src, dst);
    };
    addEventListener("mousemove", move);
    addEventListener("mouseup", end, { once: true });
  };
  root.addEventListener("mousedown", begin, { capture: true });
}
