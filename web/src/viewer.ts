/** The viewer: which nodes are drawn, which is selected, and the parts that show it. */

import type { NodeSingular, Position } from "cytoscape";
import { Canvas, type Layout } from "./canvas";
import { legend, toolbar } from "./controls";
import { type Data, Graph, type Group, type Node, otherEnd } from "./data";
import { button, counted, cut, fill, h } from "./dom";
import { Panel } from "./panel";
import { overviewOf, sceneOf } from "./scene";
import { Search } from "./search";

/** A graph with more nodes than this opens on its communities. */
const WHOLE = 150;
/** How many nodes one expansion adds. */
const STEP = 40;

/** Of `members`, the first `room` that the filter lets through are drawn, and all of `added`. */
interface Part extends Group {
  room: number;
  added: Set<Node>;
}

export class Viewer {
  readonly stage = h("div", {
    className: "stage",
    tabIndex: 0,
    role: "application",
    ariaLabel: "Graph. Arrow keys move between nodes, and Enter expands one.",
  });
  readonly canvas: Canvas;
  readonly search: Search;
  readonly graph: Graph;
  private readonly panel: Panel;
  private readonly legend = h("div", { className: "legend", role: "group", ariaLabel: "Types" });
  private readonly status = h("div", { className: "status", role: "status" });
  private types: Set<string>;
  /** Without one, the whole graph is shown: as nodes if they are few, else as communities. */
  private part?: Part;
  private drawn = new Set<Node>();
  private selected?: Node;

  constructor(
    readonly root: HTMLElement,
    data: Data,
  ) {
    this.graph = new Graph(data);
    this.types = new Set(data.types.filter((type) => !type.hidden).map((type) => type.name));
    this.panel = new Panel(this.graph, this);
    this.search = new Search(this.graph, (node) => {
      this.select(node);
      this.stage.focus({ preventScroll: true });
    });
    root.className = "viewer";
    fill(root, this.legend, this.stage, this.status, this.panel.element);
    this.canvas = new Canvas(this.stage);
    root.prepend(toolbar(this));
    const isOn = (type: string) => this.types.has(type);
    fill(this.legend, ...legend(this.graph, isOn, (types) => this.filter(types)));
    this.listen();
    this.draw(false);
    const focus = data.nodes[data.focus ?? -1];
    if (focus) this.select(focus);
  }

  /** Select a node. If it is not drawn, draw it with its neighbours. */
  select(node: Node): void {
    this.selected = node;
    if (!this.types.has(node.type)) this.filter([...this.types, node.type]);
    if (!this.drawn.has(node)) {
      const members = [node, ...this.neighbours(node)];
      this.part = { name: `Around ${cut(node.label, 40)}`, members, room: STEP, added: new Set() };
      this.draw(false);
    }
    this.describe();
    this.canvas.reveal(node.id);
  }

  open(group: Group): void {
    this.part = { ...group, room: STEP, added: new Set() };
    this.selected = undefined;
    this.draw(false);
  }

  expand(node: Node): void {
    for (const other of this.undrawn(node).slice(0, STEP)) this.part?.added.add(other);
    this.draw(true);
  }

  arrange(layout: Layout): void {
    this.canvas.layout = layout;
    this.draw(false);
  }

  /** Drop the selection; with none, go back to the whole graph. */
  back(): void {
    const isMarked = this.selected || this.canvas.cy.$(":selected").nonempty();
    this.selected = undefined;
    if (isMarked || !this.part) this.describe();
    else this.showWhole();
  }

  step(way: Position): void {
    const next = this.canvas.towards(way);
    if (next?.data("node")) this.select(next.data("node"));
    else if (next) this.canvas.highlight(next.id());
  }

  enter(): void {
    const group = this.canvas.cy.nodes(":selected").data("group");
    if (group) this.open(group);
    else if (this.selected) this.expand(this.selected);
  }

  private listen(): void {
    const { cy } = this.canvas;
    cy.on("tap", ({ target }) => {
      const { node, link, group } = target === cy ? ({} as Record<string, never>) : target.data();
      this.stage.focus({ preventScroll: true });
      if (group) return this.open(group);
      this.selected = node;
      this.describe();
      if (link) {
        this.canvas.highlight(target.id());
        this.panel.showLink(link);
      }
    });
    cy.on("dbltap", "node", () => this.selected && this.expand(this.selected));
    cy.on("mouseover mouseout", "node", ({ type, target }) => {
      const node: Node | undefined = (target as NodeSingular).data("node");
      this.stage.title = type === "mouseover" ? cut(node?.label ?? "", 300) : "";
      this.stage.style.cursor = type === "mouseover" ? "pointer" : "";
    });
  }

  private showWhole(): void {
    this.part = this.selected = undefined;
    this.draw(false);
  }

  private filter(types: string[]): void {
    this.types = new Set(types);
    if (this.selected && !this.isShown(this.selected)) this.selected = undefined;
    this.draw(true);
  }

  private readonly isShown = (node: Node) => this.types.has(node.type);

  private neighbours(node: Node): Node[] {
    const others = this.graph.links(node).map((link) => otherEnd(link, node));
    return [...new Set(others)].filter((other) => other !== node);
  }

  private undrawn(node: Node): Node[] {
    return this.neighbours(node).filter((other) => this.isShown(other) && !this.drawn.has(other));
  }

  private members(): Node[] {
    return (this.part?.members ?? this.graph.data.nodes).filter(this.isShown);
  }

  private draw(inPlace: boolean): void {
    const { graph, canvas, part } = this;
    const members = this.members();
    const isOverview = !part && members.length > WHOLE;
    const added = [...(part?.added ?? [])].filter(this.isShown);
    this.drawn = new Set(isOverview ? [] : [...members.slice(0, part?.room), ...added]);
    const scene = isOverview
      ? overviewOf(graph, this.isShown)
      : sceneOf(graph, [...this.drawn], canvas.layout === "fcose");
    canvas.draw(scene, inPlace);

    for (const chip of this.legend.querySelectorAll("button")) {
      chip.ariaPressed = String(this.types.has(chip.value));
    }
    const total = new Set([...members, ...added]).size;
    const left = isOverview ? 0 : total - this.drawn.size;
    const more = () => {
      if (part) part.room += STEP;
      this.draw(false);
    };
    fill(
      this.status,
      part && button("← Whole graph", () => this.showWhole()),
      h("span", {}, `${left ? `${this.drawn.size} of ` : ""}${counted(total, "node")}`),
      left > 0 && button(`Show ${Math.min(left, STEP)} more`, more),
    );
    this.describe();
  }

  private describe(): void {
    const { selected, part, panel } = this;
    this.canvas.highlight(selected?.id);
    const members = selected ? [] : this.members();
    if (selected) panel.showNode(selected, this.undrawn(selected).length);
    else if (!part && members.length > WHOLE) panel.showGroups(this.graph.groups);
    else panel.showNodes(part?.name ?? "Whole graph", members);
  }
}
