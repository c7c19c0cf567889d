/** The viewer. Every action is a change of place, which the address holds and all parts show. */

import type { NodeSingular, Position } from "cytoscape";
import { Canvas, isPhone, type Keeping } from "./canvas";
import { toolbar } from "./controls";
import { type Data, Graph, type Group, type Link, linkId, type Node } from "./data";
import { counted, cut, fill, h, keepingFocus } from "./dom";
import type { Extras } from "./extras";
import { Legend } from "./legend";
import { Panel } from "./panel";
import { fragmentOf, type Layout, opening, type Place, placeIn, STEP } from "./place";
import { overviewOf, sceneOf } from "./scene";
import { Search } from "./search";
import { statusOf } from "./status";
import { type Bubble, View, WHOLE } from "./view";

interface Listeners {
  /** After each drawing or selection. */
  onShow?(viewer: Viewer): void;
  /** With nothing selected: whether it has put a list of its own in the side panel. */
  showList?(viewer: Viewer): boolean;
}

/** Whether the browser's Back is to return to the place that is being left. */
export type Step = "push" | "replace";

const DOUBLE_TAP = 400;

export class Viewer {
  readonly stage = h("div", {
    className: "stage",
    tabIndex: 0,
    role: "application",
    ariaLabel: "Graph. Arrow keys move between nodes, and Enter expands one.",
  });
  readonly canvas: Canvas;
  readonly search: Search;
  readonly panel = new Panel(this);
  graph: Graph;
  place = placeIn("");
  view: View;
  private readonly legend = new Legend(this);
  private readonly status = h("div", { className: "status", role: "status" });
  /** What changes to the graph have left on the canvas. It stays until another part is opened. */
  private kept: string[] = [];

  constructor(
    readonly root: HTMLElement,
    data: Data,
    readonly extras: Extras & Listeners = {},
  ) {
    this.graph = new Graph(data);
    this.view = new View(this.graph, this.place);
    this.search = new Search(this.graph, {
      choose: (node) => this.select(node),
      isPreferred: (node) => this.view.isShown(node),
      others: (words, found) => [...this.showingAll(words, found), ...(extras.ways?.(words) ?? [])],
      next: this.stage,
    });
    root.className = "viewer";
    fill(root, this.legend.element, this.stage, this.status, this.panel.element);
    this.canvas = new Canvas(this.stage);
    root.prepend(toolbar(this));
    this.listen();
    this.replace(this.graph);
  }

  get selected(): Node | undefined {
    return this.graph.node(this.place.select ?? "");
  }

  get link(): Link | undefined {
    return this.graph.link(this.place.select ?? "");
  }

  get layout(): Layout {
    return this.place.layout ?? this.extras.layout ?? "fcose";
  }

  private get bubble(): Bubble | undefined {
    return this.view.bubbles.find(({ id }) => id === this.place.select);
  }

  /** Start again on another graph, at the place in the address. */
  replace(graph: Graph): void {
    this.adopt(graph);
    this.show(this.placeInAddress(), "nothing");
  }

  /** Take in a later state of the same graph, and disturb nothing that is still there. */
  update(graph: Graph, isRegrouped: boolean): void {
    const old = this.view;
    // One node more or less must not swap the nodes for communities, or back.
    const view = new View(graph, this.place, old.bubbles.length ? WHOLE / 2 : WHOLE * 2);
    this.adopt(graph);
    if (old.part && !view.part) {
      this.go(opening(), "replace");
      return;
    }
    if (old.part || view.left) {
      this.kept = [...old.drawn, ...old.arrivals(view)].map(({ id }) => id);
      view.add(graph.nodes(this.kept));
    }
    // The places of other communities mean nothing.
    const isAlike = view.bubbles.length ? old.bubbles.length && !isRegrouped : !old.bubbles.length;
    this.view = view;
    this.draw(isAlike ? "everything" : "nothing");
    this.panel.inPlace(() => this.describe());
  }

  go(change: Partial<Place>, step: Step = "push"): void {
    const before = fragmentOf(this.place);
    this.show({ ...this.place, ...change });
    const fragment = fragmentOf(this.place);
    if (this.extras.isFramed || fragment === before) return;
    history[`${step}State`](
      null,
      "",
      location.href.replace(/#.*|$/, () => fragment),
    );
  }

  select(node: Node, step?: Step): void {
    this.go({ select: node.id }, step);
    this.canvas.reveal(node.id);
  }

  selectLink(link: Link): void {
    this.go({ select: linkId(link) });
  }

  open({ name }: Group): void {
    this.go({ ...opening({ kind: "group", name }), list: undefined });
  }

  expand(node: Node): void {
    if (this.view.undrawn(node).length) this.go({ expand: [...this.place.expand, node.id] });
  }

  showMore(): void {
    this.go({ room: this.place.room + STEP });
  }

  showWhole(): void {
    this.go({ ...opening(), hide: undefined });
  }

  hide(types: string[], step?: Step): void {
    const usual = this.graph.usuallyHidden;
    const isUsual = types.length === usual.length && usual.every((type) => types.includes(type));
    const { selected } = this;
    const select = selected && !types.includes(selected.type) ? selected.id : undefined;
    // A part that the filter empties is left for the whole graph.
    const isEmptied = this.view.part?.members.every(({ type }) => types.includes(type));
    this.go({ ...(isEmptied && opening()), hide: isUsual ? undefined : types, select }, step);
  }

  /** Drop the selection, or else the part, or else the filter. */
  back(): void {
    if (this.selected || this.link || this.bubble) this.go({ select: undefined });
    else if (this.place.part) this.go(opening());
    else this.showWhole();
  }

  step(way: Position): void {
    const next = this.canvas.towards(way);
    if (next) this.go({ select: next.id() }, this.place.select ? "replace" : "push");
    if (next) this.canvas.reveal(next.id());
  }

  enter(): void {
    if (this.bubble) this.open(this.bubble);
    else if (this.selected) this.expand(this.selected);
  }

  private draw(keeping: Keeping): void {
    const { graph, view, layout } = this;
    const scene = view.bubbles.length
      ? overviewOf(graph, view.bubbles)
      : sceneOf(graph, [...view.drawn], layout === "fcose");
    this.legend.show();
    keepingFocus(this.status, this.stage, () => fill(this.status, ...statusOf(this)));
    // Last, since those two decide how much room it has.
    this.canvas.draw(scene, layout, keeping);
  }

  private listen(): void {
    const { cy } = this.canvas;
    let openedAt = -Infinity;
    cy.on("tap", ({ target, originalEvent: { detail, timeStamp } }) => {
      this.stage.focus({ preventScroll: true });
      // After the first half of a double click, something else may be under the pointer.
      if (detail > 1 || timeStamp - openedAt < DOUBLE_TAP) {
        queueMicrotask(() => this.canvas.highlight(this.place.select));
      } else if (target !== cy && target.data("group")) {
        this.open(target.data("group"));
        openedAt = performance.now();
      } else this.go({ select: target === cy || target.hasClass("tie") ? undefined : target.id() });
    });
    cy.on("dbltap", "node", () => this.selected && this.expand(this.selected));
    cy.on("mouseover mouseout", "node", ({ type, target }) => {
      const { node, group } = (target as NodeSingular).data();
      this.stage.title = type === "mouseover" ? cut(node?.label ?? group.name, 300) : "";
      this.stage.style.cursor = type === "mouseover" ? "pointer" : "";
    });
    isPhone.addEventListener("change", () => this.show(this.place, "nothing"));
    if (!this.extras.isFramed) addEventListener("popstate", () => this.show(this.placeInAddress()));
  }

  private placeInAddress(): Place {
    const fragment = this.extras.isFramed ? "" : location.hash;
    const { nodes, focus } = this.graph.data;
    return { ...placeIn(fragment), ...(!fragment && { select: nodes[focus ?? -1]?.id }) };
  }

  private showingAll(words: string, found: Node[]) {
    const count = found.filter(this.view.isShown).length;
    const run = () => this.go({ ...opening({ kind: "find", name: words }), list: undefined });
    return count > 1 ? [{ text: `Show all ${counted(count, "result")}`, run }] : [];
  }

  private adopt(graph: Graph): void {
    this.graph = graph;
    this.search.use(graph);
  }

  /** Redraws only what the change of place calls for, unless it is told what to keep. */
  private show(wanted: Place, forced?: Keeping): void {
    const before = this.place;
    const differs = (place: Place, ...fields: (keyof Place)[]) =>
      fields.some((field) => JSON.stringify(place[field]) !== JSON.stringify(before[field]));
    const viewAt = (place: Place) => {
      if (!forced && !differs(place, "part", "room", "hide", "expand")) return this.view;
      if (forced || differs(place, "part")) this.kept = [];
      const view = new View(this.graph, place);
      view.add(this.graph.nodes(this.kept));
      return view;
    };
    let [place, view] = [wanted, viewAt(wanted)];
    if (!view.part) place = { ...place, part: undefined };
    // A selected node is always on the canvas: its type comes on, or else its neighbours come up.
    const node = this.graph.node(place.select ?? "");
    if (node && !view.isShown(node)) {
      place = { ...place, hide: [...view.hidden].filter((type) => type !== node.type) };
      view = viewAt(place);
    }
    if (node && !view.drawn.has(node)) {
      place = { ...place, ...opening({ kind: "around", name: node.id }), select: node.id };
      view = viewAt(place);
    }

    const isAnew =
      differs(place, "part", "room", "layout") ||
      !view.bubbles.length !== !this.view.bubbles.length;
    const keeping = forced ?? (isAnew ? "nothing" : view !== this.view && "places");
    [this.place, this.view] = [place, view];
    if (keeping) this.draw(keeping);
    this.describe();
  }

  private describe(): void {
    const { selected, link, bubble, view, panel, extras } = this;
    this.canvas.highlight(this.place.select);
    extras.onShow?.(this);
    if (link) panel.showLink(link);
    else if (selected) panel.showNode(selected, view.undrawn(selected).length);
    else if (bubble) panel.showGroup(bubble);
    else if (extras.showList?.(this)) return;
    else if (view.bubbles.length) panel.showGroups(view.bubbles);
    else panel.showNodes(view.part?.name ?? this.legend.title, view.members);
  }
}
