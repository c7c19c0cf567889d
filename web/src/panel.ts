/** The side panel: a claim with its quotes and neighbours, a link, or a list to choose from. */

import {
  type Edge,
  type Graph,
  type Group,
  isDerived,
  isMention,
  type Link,
  type Node,
  otherEnd,
  type Standing,
} from "./data";
import { button, type Child, counted, cut, fill, h, paged, spoken, tag } from "./dom";

export interface Actions {
  select(node: Node): void;
  expand(node: Node): void;
  open(group: Group): void;
}

const ADDRESS = /(?<!\[)\[([^[\]]*)\]\(https?:\/\/[^\s)]+\)/g;
const KEYS =
  "Keys: / search, arrows move, Enter expands, Esc goes back, + − 0 zoom, f full screen, t theme.";

export class Panel {
  readonly element = h("aside", { className: "side", ariaLabel: "Details", tabIndex: -1 });

  constructor(
    private readonly graph: Graph,
    private readonly actions: Actions,
  ) {}

  /** `undrawn` counts the neighbours that are not on the canvas. */
  showNode(node: Node, undrawn: number): void {
    const quotes = this.graph.quotes(node);
    const links = this.graph.links(node).filter((link) => !isMention(link) || link.dst === node);
    const facts = [
      node.date,
      ...(node.aliases ?? []).map((alias) => `also “${alias}”`),
      ...(node.tags ?? []).map((word) => `#${word}`),
    ];
    this.show(
      h("p", { className: "marks" }, this.tag(node), ...standing(node)),
      h("h2", { dir: "auto" }, node.label),
      node.body && h("p", { dir: "auto" }, node.body),
      h("p", { className: "muted" }, h("code", {}, node.id), ` ${facts.join(" ")}`),
      undrawn > 0 &&
        button(`Expand: ${counted(undrawn, "more neighbour")}`, () => this.actions.expand(node)),
      node.type !== "source" && h("h3", {}, counted(quotes.length, "quote")),
      paged(quotes, (quote) => this.quote(quote), 3),
      h("h3", {}, counted(links.length, "link")),
      paged(links, (link) => this.neighbour(link, node), 30),
    );
  }

  showLink(link: Link): void {
    const [first] = link.quotes;
    const derived = isDerived(link) && mark("derived", "warn");
    this.show(
      h("p", { className: "marks" }, derived, ...standing(first ?? {})),
      this.row(link.src),
      h("h2", {}, `↓ ${spoken(link.type)}`),
      this.row(link.dst),
      first?.rationale && h("p", {}, first.rationale),
      h("h3", {}, counted(link.quotes.length, "quote")),
      paged(link.quotes, (quote) => this.quote(quote), 6),
    );
  }

  showNodes(title: string, nodes: Node[]): void {
    const about = nodes.length ? "The best linked come first." : "There is nothing to show.";
    this.showList(title, about, nodes, (node) => this.row(node));
  }

  showGroups(groups: Group[]): void {
    const about = "Open one to see its claims, or search for any claim.";
    this.showList("Communities", about, groups, (group) => {
      const size = h("small", {}, counted(group.members.length, "claim"));
      return choice(() => this.actions.open(group), h("bdi", {}, group.name), size);
    });
  }

  private showList<T>(title: string, about: string, items: T[], row: (item: T) => Element): void {
    this.show(
      h("h2", { dir: "auto" }, title),
      h("p", { className: "muted" }, about),
      paged(items, row, 30),
      h("p", { className: "muted keys" }, KEYS),
    );
  }

  private show(...children: Child[]): void {
    // The focused row is about to go, and the keyboard must not be left nowhere.
    const hadFocus = this.element.contains(document.activeElement);
    fill(this.element, ...children);
    this.element.scrollTop = 0;
    if (hadFocus) this.element.focus({ preventScroll: true });
  }

  private tag(node: Node, text = node.type): HTMLElement {
    return tag(text, this.graph.colour(node.type));
  }

  private row(node: Node, note = node.type): HTMLElement {
    const label = h("bdi", {}, cut(node.label, 160));
    return choice(() => this.actions.select(node), label, this.tag(node, note));
  }

  private neighbour(link: Link, node: Node): HTMLElement {
    const word = spoken(link.type) + (isDerived(link) ? " (derived)" : "");
    const row = this.row(otherEnd(link, node), link.src === node ? `${word} →` : `← ${word}`);
    const why = button("“", () => this.showLink(link), "Show this link's quotes");
    return h("div", { className: "neighbour" }, row, why);
  }

  private quote(edge: Edge): HTMLElement {
    const source = this.graph.data.nodes[edge.source];
    const place = (source?.label ?? "No source") + (edge.line ? `:${edge.line}` : "");
    const date = source?.date && !place.includes(source.date) && source.date;
    return h(
      "figure",
      { className: "quote" },
      h("blockquote", { dir: "auto" }, edge.excerpt.replace(ADDRESS, "$1") || "No quote was kept."),
      h(
        "figcaption",
        {},
        `${[place, date, edge.speaker].filter(Boolean).join(" · ")} `,
        edge.excerpt && mark(edge.evidence, edge.evidence === "verified" ? "good" : "warn"),
        ...(edge.warnings ?? []).map((warning) => mark(spoken(warning), "warn")),
      ),
    );
  }
}

const mark = (text: string, tone = "") => h("span", { className: `mark ${tone}` }, text);

const standing = ({ status, confidence }: Standing) => [
  mark(status ?? "accepted", status && "warn"),
  mark(`${confidence ?? "high"} confidence`, confidence && "warn"),
];

const choice = (onclick: () => void, ...children: Child[]) =>
  h("div", {}, h("button", { type: "button", className: "choice", onclick }, ...children));
