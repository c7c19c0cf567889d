/** The row under the toolbar: the layout, a menu that leaves one type on, and a switch for each. */

import type { Graph } from "./data";
import { fill, h, keepingFocus, tag } from "./dom";
import { LAYOUTS, type Layout, type Place } from "./place";
import type { View } from "./view";

interface Filtered {
  readonly graph: Graph;
  readonly view: View;
  readonly place: Place;
  readonly layout: Layout;
  go(change: Partial<Place>): void;
  hide(types: string[], step?: "replace"): void;
}

const [ALL, SOME] = ["all", "some"];

export class Legend {
  private readonly only = h("select", { ariaLabel: "Types" });
  private readonly layout = h(
    "select",
    { ariaLabel: "Layout" },
    ...LAYOUTS.map((name) => new Option(name === "fcose" ? "organic" : name, name)),
  );
  private readonly chips = h("div", { className: "chips", role: "group", ariaLabel: "Each type" });
  readonly element = h("div", { className: "legend" }, this.only, this.layout, this.chips);
  private listed?: Graph;

  constructor(private readonly viewer: Filtered) {
    this.layout.onchange = () => viewer.go({ layout: this.layout.value as Layout });
    this.only.onchange = () => {
      const [, type] = /^only (.*)/s.exec(this.only.value) ?? [];
      viewer.hide(type === undefined ? viewer.graph.usuallyHidden : this.allBut(type));
    };
  }

  /** What the filter leaves of the graph. */
  get title(): string {
    if (!this.viewer.place.hide) return "Whole graph";
    return this.sole === undefined ? "Some types" : `Only ${this.sole}`;
  }

  show(): void {
    const { graph, view, place, layout } = this.viewer;
    if (graph !== this.listed) keepingFocus(this.chips, this.only, () => this.list(graph));
    this.layout.value = layout;
    this.only.value = !place.hide ? ALL : this.sole === undefined ? SOME : `only ${this.sole}`;
    for (const chip of this.chips.querySelectorAll("button")) {
      chip.ariaPressed = String(!view.hidden.has(chip.value));
    }
  }

  private get names(): string[] {
    return this.viewer.graph.data.types.map(({ name }) => name);
  }

  /** The type that is shown, if there is just one. */
  private get sole(): string | undefined {
    const shown = this.names.filter((name) => !this.viewer.view.hidden.has(name));
    return shown.length === 1 ? shown[0] : undefined;
  }

  private allBut(type: string): string[] {
    return this.names.filter((name) => name !== type);
  }

  private list(graph: Graph): void {
    this.listed = graph;
    const counts = new Map<string, number>();
    for (const { type } of graph.data.nodes) counts.set(type, (counts.get(type) ?? 0) + 1);
    const some = Object.assign(new Option("some types", SOME), { hidden: true });
    const each = this.names.map((name) => new Option(`only ${name}`));
    fill(this.only, new Option("all types", ALL), some, ...each);
    fill(this.chips, ...this.names.map((name) => this.chip(name, counts.get(name) ?? 0)));
  }

  private chip(name: string, count: number): HTMLElement {
    const { viewer } = this;
    let wasSole = false;
    const onclick = ({ detail }: MouseEvent) => {
      const { hidden } = viewer.view;
      if (detail === 2) {
        return viewer.hide(wasSole ? viewer.graph.usuallyHidden : this.allBut(name), "replace");
      }
      wasSole = this.sole === name;
      viewer.hide(this.names.filter((type) => hidden.has(type) !== (type === name)));
    };
    const title = "Click to show or hide; double-click to show only these";
    const words = [
      tag(name, viewer.graph.colour(name)),
      h("small", {}, count.toLocaleString("en")),
    ];
    return h("button", { type: "button", value: name, title, onclick }, ...words);
  }
}
