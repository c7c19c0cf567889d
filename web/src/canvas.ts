/** The drawing: Cytoscape, its layouts, and moving about in it. */

import cytoscape, {
  type CollectionReturnValue,
  type Core,
  type ElementDefinition,
  type LayoutOptions,
  type NodeCollection,
  type NodeSingular,
  type Position,
} from "cytoscape";
import fcose from "cytoscape-fcose";
import { FONT, relabel, SMALLEST, scaleAt, TILE, WIDTH } from "./labels";
import type { Layout } from "./place";
import { styleIn } from "./style";
import { squeezeIn, tidy, unclutter } from "./tidy";

cytoscape.use(fcose);

/** Lay it all out; keep what has been drawn, if there is room; or move nothing, nor the view. */
export type Keeping = "nothing" | "places" | "everything";

const MARGIN = 28;
const CLOSEST_FIT = 1.3;
/** Under a node, on the screen: room for three lines of the smallest label. */
const BELOW = 4.5 * SMALLEST;
/** For the label of a box. */
const ABOVE = 2 * SMALLEST;
const SLIGHT = 1.5;
const FEW = 20;
export const isPhone = matchMedia("(width < 40rem)");

export class Canvas {
  readonly cy: Core;
  /** Where each node was last, so that one which a filter hid comes back to its place. */
  private positions = new Map<string, Position>();

  constructor(private readonly element: HTMLElement) {
    this.cy = cytoscape({
      container: element,
      style: styleIn(element),
      minZoom: 0.05,
      maxZoom: 4,
      boxSelectionEnabled: false,
    });
    let scale = 1;
    this.cy.on("zoom", () => {
      if (scale === scaleAt(this.cy.zoom())) return;
      scale = scaleAt(this.cy.zoom());
      relabel(this.cy);
    });
    this.cy.on("dragfree", () => relabel(this.cy));
  }

  restyle(): void {
    this.cy.style(styleIn(this.element));
  }

  draw(scene: ElementDefinition[], layout: Layout, keeping: Keeping): void {
    this.layOut(scene, layout, keeping);
    relabel(this.cy);
  }

  private layOut(scene: ElementDefinition[], layout: Layout, keeping: Keeping): void {
    const { cy } = this;
    for (const node of cy.nodes()) this.positions.set(node.id(), { ...node.position() });
    if (keeping === "nothing") this.positions.clear();
    const isTiled = layout === "fcose" && isPhone.matches && scene.some(({ data }) => data.group);
    this.element.classList.toggle("tiled", isTiled);
    cy.resize().elements().remove();
    cy.add(scene.map((each) => ({ ...each, data: { ...each.data, scale: 1 } })));
    if (isTiled) {
      cy.elements().addClass("tile");
      this.fit();
      return;
    }
    const leaves = cy.nodes(":childless");
    const placed = leaves.filter((node) => this.positions.has(node.id()));
    const position = (node: NodeSingular) => this.positions.get(node.id()) ?? { x: 0, y: 0 };
    placed.positions(position);
    if (placed.length === leaves.length) return;
    const isMostlyKnown = leaves.length - placed.length <= Math.max(FEW, placed.length);
    if (keeping === "everything" && placed.nonempty() && isMostlyKnown) {
      this.admit(leaves.difference(placed));
      return;
    }
    // Many newcomers find no room among nodes that cannot move.
    const pinned = leaves.length - placed.length <= FEW ? placed : cy.collection();
    const fixed = pinned.nodes().map((node) => ({ nodeId: node.id(), position: position(node) }));
    seeded(() => cy.layout(this.options(layout, fixed)).run());
    if (layout === "fcose" && !fixed.length) tidy(cy);
    // fcose pins the middle of a node with its label, which is not the node's own position.
    else if (layout === "fcose") unclutter(leaves, placed.positions(position));
    if (layout === "concentric") unclutter(cy.nodes());
    this.fit();
    // Labels that have grown only a little can still all have room.
    if (layout === "fcose" && !fixed.length && scaleAt(cy.zoom()) < SLIGHT && cy.$(".crowded")[0]) {
      unclutter(cy.nodes(":orphan"));
      this.fit();
    }
  }

  fit(): void {
    const { cy } = this;
    if (cy.resize().nodes().empty()) return;
    cy.elements().data({ scale: 1 });
    if (cy.$(".tile").nonempty()) {
      this.tile();
      return;
    }
    const [width, height] = [cy.width(), cy.height()];
    let box = cy.nodes().boundingBox();
    let zoom = Math.min((width - 2 * MARGIN) / box.w, (height - 2 * MARGIN) / box.h, CLOSEST_FIT);
    let lift = 0;
    // Labels shrink no further, so they take a margin of a fixed size.
    if (scaleAt(zoom) > 1) {
      box = cy.nodes().boundingBox({ includeLabels: false });
      const across = width - (WIDTH * SMALLEST) / FONT;
      zoom = Math.max(Math.min(across / box.w, (height - BELOW - ABOVE) / box.h), cy.minZoom());
      lift = (BELOW - ABOVE) / 2;
    }
    const x = width / 2 - zoom * (box.x1 + box.w / 2);
    cy.viewport({ zoom, pan: { x, y: height / 2 - lift - zoom * (box.y1 + box.h / 2) } });
    relabel(cy);
  }

  zoomBy(factor: number): void {
    const renderedPosition = { x: this.cy.width() / 2, y: this.cy.height() / 2 };
    this.cy.zoom({ level: this.cy.zoom() * factor, renderedPosition });
  }

  /** Mark one element and its neighbours, and fade the rest. With no id, clear the marks. */
  highlight(id?: string): void {
    const all = this.cy.elements().removeClass("far near").unselect();
    const chosen = this.cy.getElementById(id ?? "").select();
    const around = chosen.nodes().closedNeighborhood().union(chosen.edges().connectedNodes());
    const near = around.union(chosen).union(chosen.descendants()).union(chosen.ancestors());
    near.edges().addClass("near");
    if (chosen.nonempty()) all.difference(near).addClass("far");
    relabel(this.cy);
  }

  /** Bring a node into view, if it is not. */
  reveal(id: string): void {
    const { cy } = this;
    const node = cy.getElementById(id);
    if (node.empty()) return;
    const [box, view] = [node.boundingBox(), cy.extent()];
    if (box.w > view.w || box.h > view.h) return void cy.center(node);
    const x = Math.max(view.x1 - box.x1, 0) + Math.min(view.x2 - box.x2, 0);
    const y = Math.max(view.y1 - box.y1, 0) + Math.min(view.y2 - box.y2, 0);
    // No further than it takes, so that what is beside it stays in view.
    cy.panBy({ x: x * cy.zoom(), y: y * cy.zoom() });
  }

  /** The nearest node that way from the selected one; with none selected, the first. */
  towards(way: Position): NodeSingular | undefined {
    const nodes: CollectionReturnValue = this.cy.nodes().filter(":unselected");
    const from = this.cy.nodes(":selected")[0]?.position();
    if (!from) return nodes[0];
    const cost = (node: NodeSingular) => {
      const [dx, dy] = [node.position().x - from.x, node.position().y - from.y];
      const ahead = dx * way.x + dy * way.y;
      return ahead > 0 ? ahead + 2 * Math.abs(dx * way.y - dy * way.x) : Infinity;
    };
    return nodes.min(cost).ele;
  }

  /** A phone has room for every community's name only if they stand in rows. */
  private tile(): void {
    const { cy } = this;
    const columns = Math.max(Math.floor(cy.width() / TILE.width), 1);
    const width = cy.width() / columns;
    const height = Math.max(cy.height() / Math.ceil(cy.nodes().length / columns), TILE.height);
    cy.nodes().positions((_, n) => ({
      x: ((n % columns) + 0.5) * width,
      y: (Math.floor(n / columns) + 0.3) * height,
    }));
    cy.viewport({ zoom: 1, pan: { x: 0, y: 0 } });
    relabel(cy);
  }

  /** Each goes beside a node that it is linked to, or else into the middle of the view. */
  private admit(newcomers: NodeCollection): void {
    const { x1, y1, w, h } = this.cy.extent();
    const isPlaced = (node: NodeSingular) => this.positions.has(node.id());
    const goalOf = (node: NodeSingular) => {
      const [anchor] = node.ancestors().union(node.neighborhood().nodes()).nodes().filter(isPlaced);
      return this.positions.get(anchor?.id() ?? "") ?? { x: x1 + w / 2, y: y1 + h / 2 };
    };
    // First roughly, or a box would stretch to the origin for a node that still waits.
    newcomers.positions(goalOf);
    for (const node of newcomers) {
      squeezeIn(node, goalOf(node), this.cy.nodes().filter(isPlaced).difference(node.ancestors()));
      this.positions.set(node.id(), { ...node.position() });
    }
  }

  private options(layout: Layout, fixed: object[]): LayoutOptions {
    const shared = { animate: false, fit: false, nodeDimensionsIncludeLabels: true };
    const options = {
      fcose: {
        quality: "proof",
        idealEdgeLength: 55,
        nodeRepulsion: 9000,
        nestingFactor: 0.05,
        gravity: 0.4,
        fixedNodeConstraint: fixed.length ? fixed : undefined,
      },
      concentric: {
        concentric: (node: NodeSingular) => Math.round(Math.log2(1 + node.degree(false))),
        levelWidth: () => 1,
        spacingFactor: 0.65,
      },
      grid: {
        // A cell is about twice as wide as it is high.
        cols: Math.ceil(
          Math.sqrt((this.cy.nodes().length * this.cy.width()) / this.cy.height() / 2),
        ),
        condense: true,
        avoidOverlapPadding: 24,
        sort: (one: NodeSingular, other: NodeSingular) =>
          one.data("colour").localeCompare(other.data("colour")),
      },
    };
    return { name: layout, ...shared, ...options[layout] };
  }
}

/** fcose takes no seed, and a graph should look the same each time that it is opened. */
function seeded(run: () => void): void {
  const random = Math.random;
  let state = 1;
  Math.random = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  try {
    run();
  } finally {
    Math.random = random;
  }
}
