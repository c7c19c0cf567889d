/** The side panel: a claim with its quotes and neighbours, a link, or a list to choose from. */

import {
  type Edge,
  type Graph,
  type Group,
  isDerived,
  isEdited,
  isGone,
  isMention,
  isRetired,
  isUnreviewed,
  type Link,
  type Node,
  otherEnd,
  type Standing,
} from "./data";
import {
  button,
  type Child,
  counted,
  cut,
  fill,
  h,
  keepingFocus,
  mark,
  paged,
  spoken,
  tag,
} from "./dom";
import type { Extras } from "./extras";
import { tally } from "./status";

export interface Actions {
  readonly graph: Graph;
  readonly extras: Extras;
  selectLink(link: Link): void;
  select(node: Node): void;
  expand(node: Node): void;
  open(group: Group): void;
}

const ADDRESS = /(?<!\[)\[([^[\]]*)\]\(https?:\/\/[^\s)]+\)/g;
const KEYS =
  "Keys: / search, arrows move, Enter expands, Esc goes back, + − 0 zoom, f full screen, t theme.";

export class Panel {
  private readonly content = h("div", { className: "content" });
  readonly element = h(
    "aside",
    { className: "side", ariaLabel: "Details", tabIndex: 0 },
    this.content,
  );
  /** While it is redrawn in place: how many rows each of its lists had. */
  private lengths: number[] = [];

  constructor(private readonly actions: Actions) {}

  private get graph(): Graph {
    return this.actions.graph;
  }

  /** Whatever `show` puts here, the reader keeps their place in it. */
  inPlace(show: () => void): void {
    const { element } = this;
    const buttons = () => [...element.querySelectorAll("button")];
    const focused = buttons().findIndex((each) => each.matches(":focus"));
    const { scrollTop } = element;
    const lists = [...element.querySelectorAll(".list")];
    this.lengths = lists.map((list) => list.querySelectorAll(":scope > :not(button)").length);
    show();
    this.lengths = [];
    element.scrollTop = scrollTop;
    buttons()[focused]?.focus({ preventScroll: true });
  }

  /** `undrawn` counts the neighbours that are not on the canvas. */
  showNode(node: Node, undrawn: number): void {
    const { isBare, nodeTools } = this.actions.extras;
    const quotes = this.graph.quotes(node);
    const reasons = this.graph.reasons(node);
    const links = this.graph.links(node).filter((link) => !isMention(link) || link.dst === node);
    const all = quotes.length + (node.more_quotes ?? 0);
    const some = all > quotes.length ? `${quotes.length} of ` : "";
    const facts = [
      node.date,
      ...(node.aliases ?? []).map((alias) => `also “${alias}”`),
      ...(node.tags ?? []).map((word) => `#${word}`),
    ];
    this.show(
      h("p", { className: "marks" }, this.tag(node), ...(isBare ? [] : standing(node))),
      h("h2", { dir: "auto", className: isRetired(node) ? "retired" : "" }, node.label),
      node.body && h("p", { dir: "auto", className: "body" }, node.body),
      node.particulars && h("p", { dir: "auto" }, node.particulars),
      nodeTools?.(node),
      !isBare && node.type !== "source" && h("h3", {}, some + counted(all, "quote")),
      this.paged(quotes, (quote) => this.quote(quote), 3),
      reasons.length > 0 && h("h3", {}, "Because"),
      ...reasons.map((reason) => this.quote(reason)),
      h("h3", {}, counted(links.length, "link")),
      undrawn > 0 &&
        button(`Expand: ${counted(undrawn, "more neighbour")}`, () => this.actions.expand(node)),
      this.paged(links, (link) => this.neighbour(link, node), 30),
      !isBare && h("p", { className: "muted" }, h("code", {}, node.id), ` ${facts.join(" ")}`),
    );
  }

  showLink(link: Link): void {
    const { isBare, linkTools } = this.actions.extras;
    const first = link.quotes.find((quote) => !quote.status) ?? link.quotes[0];
    const derived = isDerived(link) && mark("derived", "warn");
    this.show(
      !isBare && h("p", { className: "marks" }, derived, ...standing(first ?? {})),
      this.row(link.src),
      h("h2", {}, `↓ ${spoken(link.word)}`),
      this.row(link.dst),
      first?.rationale && h("p", {}, first.rationale),
      linkTools?.(link),
      !isBare && h("h3", {}, counted(link.quotes.length, "quote")),
      !isBare && this.paged(link.quotes, (quote) => this.quote(quote), 6),
    );
  }

  showNodes(title: string, nodes: Node[]): void {
    const about = nodes.length ? "The best linked come first." : "There is nothing to show.";
    this.showList(title, about, nodes, (node) => this.row(node));
  }

  showGroup(group: Group): void {
    const open = button("Open", () => this.actions.open(group));
    const size = tally(this.graph, group.members);
    this.showList(group.name, size, group.members, (node) => this.row(node), open);
  }

  showGroups(groups: Group[]): void {
    const about = "Open one to see its claims, or search for any claim.";
    this.showList("Communities", about, groups, (group) => {
      const size = h("small", {}, tally(this.graph, group.members));
      return choice(() => this.actions.open(group), h("bdi", {}, group.name), size);
    });
  }

  showList<T>(
    title: string,
    about: string,
    items: T[],
    row: (item: T) => Element,
    tool?: Child,
  ): void {
    this.show(
      h("h2", { dir: "auto" }, title),
      h("p", { className: "muted" }, about),
      tool,
      this.paged(items, row, 30),
      h("p", { className: "muted keys" }, KEYS, this.actions.extras.keys),
    );
  }

  private paged<T>(items: T[], row: (item: T) => Element, size: number): HTMLElement {
    return paged(items, row, size, Math.max(size, this.lengths.shift() ?? 0));
  }

  private show(...children: Child[]): void {
    const { element } = this;
    const { tabs } = this.actions.extras;
    if (tabs && !tabs.isConnected) element.prepend(tabs);
    keepingFocus(element, element, () => fill(this.content, ...children));
    element.scrollTop = 0;
  }

  private tag(node: Node, text = node.type): HTMLElement {
    return tag(text, this.graph.colour(node.type));
  }

  row(node: Node, note = node.type, ...marks: Child[]): HTMLElement {
    const status = node.status && mark(node.status, "warn");
    const words = h("bdi", { className: isRetired(node) ? "retired" : "" }, cut(node.label, 160));
    const label = h("span", {}, words, " ", status, ...marks);
    return choice(() => this.actions.select(node), label, this.tag(node, note));
  }

  private neighbour(link: Link, node: Node): HTMLElement {
    const doubt = isDerived(link) ? "derived" : link.quotes.every(isUnreviewed) && "unreviewed";
    const word = spoken(link.word) + (doubt ? ` (${doubt})` : "");
    const row = this.row(otherEnd(link, node), link.src === node ? `${word} →` : `← ${word}`);
    const show = () => this.actions.selectLink(link);
    const why = this.actions.extras.isBare
      ? button("›", show, "Show this link")
      : button("“", show, "Show this link's quotes");
    return h("div", { className: "neighbour" }, row, why);
  }

  private quote(edge: Edge): HTMLElement {
    const source = this.graph.data.nodes[edge.source];
    const within = edge.page ? ` p. ${edge.page}` : edge.line ? `:${edge.line}` : "";
    const place = (edge.moved_to ?? source?.label ?? "No source") + within;
    const day = edge.date ?? source?.date;
    const date = day && !place.includes(day) && day;
    const href =
      source && edge.evidence === "verified" && this.actions.extras.noteAt?.(edge, source);
    return h(
      "figure",
      { className: "quote" },
      h("blockquote", { dir: "auto" }, edge.excerpt.replace(ADDRESS, "$1") || "No quote was kept."),
      h(
        "figcaption",
        {},
        href ? h("a", { href }, place) : place,
        `${["", ...[date, edge.speaker].filter(Boolean)].join(" · ")} `,
        evidence(edge),
        edge.state === "unknown" && mark("note not read here"),
        isUnreviewed(edge) && mark("unreviewed", "warn"),
        ...(edge.warnings ?? []).map((warning) => mark(spoken(warning), "warn")),
      ),
    );
  }
}

function evidence(edge: Edge): Child {
  if (isGone(edge)) return mark("no longer in the note", "warn");
  // The warning says it instead.
  if (!edge.excerpt || isEdited(edge)) return false;
  return mark(edge.evidence, edge.evidence === "verified" ? "good" : "warn");
}

const standing = ({ status, confidence }: Standing) => [
  mark(status ?? "accepted", status && "warn"),
  mark(`${confidence ?? "high"} confidence`, confidence && "warn"),
];

const choice = (onclick: () => void, ...children: Child[]) =>
  h("div", {}, h("button", { type: "button", className: "choice", onclick }, ...children));
