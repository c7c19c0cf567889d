/** The search box. It looks through the whole graph, drawn or not. */

import { type Graph, isRetired, type Node } from "./data";
import { type Child, cut, fill, h, mark, tag } from "./dom";
import type { Way } from "./extras";
import { matches } from "./matches";

/** The list grows by this many as the reader nears its end. */
const BATCH = 30;

interface Uses {
  choose(node: Node): void;
  fits?(node: Node): boolean;
  /** These come first. */
  isPreferred?(node: Node): boolean;
  /** What else can be done with the words. */
  others?(words: string, found: Node[]): Way[];
  /** Gets the focus after a choice. */
  next?: HTMLElement;
}

let boxes = 0;

export class Search {
  readonly input = h("input", {
    type: "search",
    placeholder: "Search",
    ariaLabel: "Search",
    role: "combobox",
    ariaExpanded: "false",
  });
  private readonly list = h("div", {
    role: "listbox",
    ariaLabel: "Results",
    id: `results-${boxes++}`,
    hidden: true,
    tabIndex: -1,
  });
  readonly element = h("div", { className: "search" }, this.input, this.list);
  private found: Node[] = [];
  private ways: Way[] = [];
  /** Counts through `found`, and on through `ways`. */
  private at = 0;
  private listed = BATCH;

  constructor(
    private graph: Graph,
    private readonly uses: Uses,
  ) {
    const { input, list } = this;
    input.setAttribute("aria-controls", list.id);
    input.oninput = input.onfocus = () => {
      this.listed = BATCH;
      this.look();
      list.scrollTop = 0;
    };
    input.onblur = () => this.render(false);
    input.onkeydown = (event) => this.onKey(event);
    // Or the box would lose focus, and close the list, before the click arrives.
    list.onmousedown = (event) => event.preventDefault();
    list.onscroll = () => {
      const isNearEnd = list.scrollTop + 2 * list.clientHeight > list.scrollHeight;
      if (!isNearEnd || list.hidden || this.listed >= this.found.length) return;
      this.listed += BATCH;
      this.render(true);
    };
  }

  use(graph: Graph): void {
    this.graph = graph;
    if (!this.list.hidden) this.look(this.found[this.at]?.id);
  }

  private look(marked?: string): void {
    const { fits = () => true, isPreferred = () => true, others } = this.uses;
    const words = this.input.value.trim();
    const found = matches(this.graph, words).filter(fits);
    this.found = [...found.filter(isPreferred), ...found.filter((node) => !isPreferred(node))];
    this.ways = others?.(words, this.found) ?? [];
    const place = this.found.slice(0, this.listed).findIndex(({ id }) => id === marked);
    this.at = Math.max(place, 0);
    this.render(words !== "");
  }

  private onKey(event: KeyboardEvent): void {
    const { found, ways, list } = this;
    const count = found.length + ways.length;
    const step = { ArrowDown: 1, ArrowUp: count - 1 }[event.key];
    if (event.isComposing || list.hidden || !count) return;
    if (step !== undefined) {
      this.at = (this.at + step) % count;
      if (this.at >= this.listed && this.at < found.length) {
        if (step === 1) this.listed += BATCH;
        else this.at = this.listed - 1;
      }
      this.render(true);
      list.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter") this.take(event.shiftKey ? found.length : this.at);
    else return;
    event.preventDefault();
  }

  private take(place: number): void {
    const [node, way] = [this.found[place], this.ways[place - this.found.length]];
    if (node || way) this.uses.next?.focus({ preventScroll: true });
    if (node) this.uses.choose(node);
    else way?.run();
  }

  private option(place: number, ...children: Child[]): HTMLElement {
    const [id, ariaSelected] = [`${this.list.id}-${place}`, String(place === this.at)];
    const onclick = () => this.take(place);
    return h(
      "div",
      { role: "option", id, className: "choice", ariaSelected, onclick },
      ...children,
    );
  }

  private render(isOpen: boolean): void {
    const { found, ways, list, input } = this;
    const options = found.slice(0, this.listed).map((node, place) => {
      const words = h("bdi", { className: isRetired(node) ? "retired" : "" }, cut(node.label, 100));
      const label = h("span", {}, words, " ", node.status && mark(node.status, "warn"));
      return this.option(place, label, tag(node.type, this.graph.colour(node.type)));
    });
    const none = { role: "option", ariaDisabled: "true", className: "none" };
    const others = ways.map(({ text }, place) => this.option(found.length + place, text));
    fill(
      list,
      ...options,
      !found.length && h("div", none, "No claim has these words."),
      ways.length > 0 && h("div", { role: "group", className: "ways" }, ...others),
    );
    list.hidden = !isOpen;
    input.ariaExpanded = String(isOpen);
    const marked = isOpen && list.querySelector("[aria-selected=true]");
    if (marked) input.setAttribute("aria-activedescendant", marked.id);
    else input.removeAttribute("aria-activedescendant");
  }
}
