/** The side panel's tabs: what has changed lately, and what has no link. */

import type { Graph, Group, Node } from "../data";
import { button, counted, cut, fill, h, keepingFocus, mark, spoken } from "../dom";
import type { Viewer } from "../viewer";
import { messageOf, type Picture, type Suggestion } from "./backend";
import type { LivePage } from "./parts";

const TABS = ["Browse", "Recent", "Unlinked"] as const;

export class Lists {
  readonly tabs = h("nav", { className: "tabs", ariaLabel: "Lists" });
  /** What has come since the page opened and has not been looked at, the newest first. */
  private fresh = new Set<string>();

  constructor(private readonly live: LivePage) {}

  notice(old: Graph, { data, recent, omitted }: Picture): void {
    // With some left out, an old claim may come into the picture as another leaves.
    const claims = omitted ? [] : data.nodes.filter(({ type }) => type !== "source");
    const arrivals = [...recent, ...claims.map(({ id }) => id)].filter((id) => !old.node(id));
    this.fresh = new Set([...arrivals, ...this.fresh]);
  }

  /** Put a glow on what is new, and the counts on the tabs. */
  mark(viewer: Viewer): void {
    this.fresh.delete(viewer.selected?.id ?? "");
    const isFresh = (node: Node) => this.fresh.has(node.id);
    for (const drawn of viewer.canvas.cy.nodes()) {
      const { node, group } = drawn.data() as { node: Node; group?: Group };
      drawn.toggleClass("fresh", (group?.members ?? [node]).some(isFresh));
    }
    const fresh = viewer.graph.nodes(this.fresh).length;
    const strays = this.live.picture.unlinked_count;
    const counts = {
      Browse: undefined,
      Recent: fresh > 0 && mark(`+${fresh.toLocaleString("en")}`, "good"),
      Unlinked: strays > 0 && mark(strays.toLocaleString("en")),
    };
    const { list: open = "Browse" } = viewer.place;
    const tabs = TABS.map((name) => {
      const list = name === "Browse" ? undefined : name;
      const onclick = () => viewer.go({ list, select: undefined });
      const ariaPressed = String(name === open && !viewer.selected && !viewer.link);
      return h("button", { type: "button", onclick, ariaPressed }, name, counts[name]);
    });
    keepingFocus(this.tabs, viewer.stage, () => fill(this.tabs, ...tabs));
  }

  show(viewer: Viewer): boolean {
    if (viewer.place.list === "Recent") this.showRecent(viewer);
    else if (viewer.place.list === "Unlinked") this.showUnlinked(viewer);
    else return false;
    return true;
  }

  private showRecent(viewer: Viewer): void {
    const { graph, panel } = viewer;
    const nodes = graph.nodes(new Set([...this.fresh, ...this.live.picture.recent]));
    const about = nodes.length ? "What changed last comes first." : "New claims will show here.";
    const row = (node: Node) =>
      panel.row(node, node.type, this.fresh.has(node.id) && mark("new", "good"));
    const seen = () => {
      this.fresh.clear();
      viewer.go({ select: undefined });
    };
    const clear = graph.nodes(this.fresh).length > 0 && button("Mark all as seen", seen);
    panel.showList("Recent", about, nodes, row, clear);
  }

  private showUnlinked({ graph, panel }: Viewer): void {
    const { picture, backend, editor } = this.live;
    const strays = picture.unlinked.flatMap(({ id, suggestions }) =>
      graph.nodes([id]).map((node) => ({ node, suggestions })),
    );
    const total = picture.unlinked_count;
    const some = total > strays.length ? ` These are the first ${strays.length}.` : "";
    const about = total ? `${counted(total, "node")} with no link.${some}` : "All have a link.";
    const asking = (text: string, nodes: Node[]) =>
      backend.ask && nodes.length > 0 && button(text, () => this.ask(nodes));
    const row = ({ node, suggestions }: (typeof strays)[number]) =>
      h(
        "div",
        { className: "stray" },
        panel.row(node),
        ...suggestions.map((suggestion) => this.offer(graph, node, suggestion)),
        h(
          "p",
          { className: "others" },
          button("Link to…", () => editor.link(node)),
          asking("Ask the model", [node]),
        ),
      );
    const all = strays.map(({ node }) => node);
    panel.showList("Unlinked", about, strays, row, asking("Ask the model to link all", all));
  }

  private offer(graph: Graph, node: Node, { src, type, dst, reason }: Suggestion): Element {
    const { picture, editor } = this.live;
    const word = picture.vocabulary.links ? type : type.toLowerCase();
    const other = graph.node(src === node.id ? dst : src);
    const way = src === node.id ? `${spoken(type)} →` : `← ${spoken(type)}`;
    const onclick = () => editor.atOnce({ action: "link", id: src, type: word, to: dst });
    return h(
      "button",
      { type: "button", className: "offer", title: "Make this link", onclick },
      h("span", {}, h("em", {}, way), " ", h("bdi", {}, cut(other?.label ?? "", 70))),
      h("small", {}, cut(reason, 60)),
    );
  }

  private async ask(nodes: Node[]): Promise<void> {
    const { backend, notices } = this.live;
    // Ids only, and quoted: this is sent as the user's own words, and a label is anyone's text.
    const ids = JSON.stringify(nodes.map(({ id }) => id));
    const text = `These nodes of my memory graph have no links. Read them, and link each to what it belongs with. Ask me where you are unsure. Their ids, as JSON: ${ids}`;
    try {
      await backend.ask?.(text);
      notices.toast(`Asked the model to link ${counted(nodes.length, "node")}.`);
    } catch (error) {
      notices.toast(messageOf(error), false, "fault");
    }
  }
}
