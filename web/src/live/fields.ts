/** The controls in the dialogs. */

import type { Graph, Node } from "../data";
import { button, cut, fill, h, spoken, tag } from "../dom";
import { Search } from "../search";

export function field(name: string, control: HTMLElement, ...more: Element[]): HTMLElement {
  control.ariaLabel = name;
  return h("label", { className: "field" }, h("span", {}, name), control, ...more);
}

/** One of the `allowed` words; or without those any word, with the `used` ones to choose from. */
export function wordField(name: string, allowed: string[] | undefined, used: string[], word = "") {
  const options = (words: string[], say: (word: string) => string) =>
    [...new Set(words)].filter(Boolean).map((each) => new Option(say(each), each));
  const list = h("datalist", { id: "words" }, ...options(allowed ? [] : used, String));
  const control = allowed ? h("select", {}, ...options([...allowed, word], spoken)) : h("input");
  if (!allowed) control.setAttribute("list", list.id);
  control.value = word;
  return { control, element: field(name, control, list) };
}

export const card = (graph: Graph, node: Node, ...more: Element[]) =>
  h(
    "div",
    { className: "card" },
    h("bdi", {}, cut(node.label, 140)),
    tag(node.type, graph.colour(node.type)),
    ...more,
  );

/** A search box, until a node is chosen in it. */
export class Picker {
  readonly element = h("div", { className: "field" });
  readonly search: Search;
  node?: Node;

  constructor(
    private readonly name: string,
    private readonly graph: () => Graph,
    onChoice: () => void,
  ) {
    const choose = (node: Node) => {
      this.set(node);
      onChoice();
    };
    this.search = new Search(graph(), { choose, fits: (node) => node.type !== "source" });
    this.search.input.ariaLabel = name;
    this.search.input.addEventListener("focus", () => this.search.use(graph()));
  }

  set(node?: Node): void {
    this.node = node;
    const change = () => {
      this.set();
      this.search.input.select();
      this.search.input.focus();
    };
    const chosen = node && card(this.graph(), node, button("×", change, `Change “${this.name}”`));
    fill(this.element, h("span", {}, this.name), chosen ?? this.search.element);
  }
}
