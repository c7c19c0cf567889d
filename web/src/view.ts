/** What a place shows of a graph: its nodes, those of them that are drawn, or its communities. */

import type { Graph, Group, Node } from "./data";
import { cut } from "./dom";
import { matches } from "./matches";
import { type Part, type Place, STEP } from "./place";

/** A graph with more nodes than this opens on its communities. */
export const WHOLE = 150;

export interface Bubble extends Group {
  id: string;
}

export class View {
  readonly hidden: Set<string>;
  /** Unless the place names none, or one that this graph lacks. */
  readonly part?: Group;
  /** All that pass the filter, of the part or else of the graph. */
  readonly members: Node[];
  /** Drawn in place of nodes, if there are any. */
  readonly bubbles: Bubble[] = [];
  readonly drawn = new Set<Node>();

  constructor(
    private readonly graph: Graph,
    place: Place,
    most = WHOLE,
  ) {
    this.hidden = new Set(place.hide ?? graph.usuallyHidden);
    this.part = place.part && groupOf(graph, place.part);
    this.members = (this.part?.members ?? graph.data.nodes).filter(this.isShown);
    const isLarge = !this.part && this.members.length > most;
    const bubbles = isLarge ? this.communities() : [];
    if (bubbles.length > 1) {
      this.bubbles = bubbles;
      return;
    }
    this.add(this.members.slice(0, this.part || isLarge ? place.room : undefined));
    for (const node of graph.nodes(place.expand)) this.add(this.undrawn(node).slice(0, STEP));
  }

  readonly isShown = (node: Node) => !this.hidden.has(node.type);

  /** How many members there is no room for. */
  get left(): number {
    return this.bubbles.length ? 0 : this.members.filter((node) => !this.drawn.has(node)).length;
  }

  add(nodes: Node[]): void {
    if (this.bubbles.length) return;
    for (const node of nodes.filter(this.isShown)) this.drawn.add(node);
  }

  undrawn(node: Node): Node[] {
    const others = this.graph.neighbours(node);
    return others.filter((other) => this.isShown(other) && !this.drawn.has(other));
  }

  /** What a later graph has added to this part, or has linked to a node that is drawn. */
  arrivals(later: View): Node[] {
    const linked = [...this.drawn].flatMap((node) => {
      const had = new Set(this.graph.neighbours(node).map(({ id }) => id));
      const now = later.graph.node(node.id);
      return now ? later.graph.neighbours(now).filter(({ id }) => !had.has(id)) : [];
    });
    const joined = later.members.filter(({ id }) => !this.graph.node(id));
    return [...new Set([...linked, ...joined])].slice(0, STEP);
  }

  private communities(): Bubble[] {
    return this.graph.everyGroup
      .map(({ name, members }, number) => ({
        id: `group ${number}`,
        name,
        members: members.filter(this.isShown),
      }))
      .filter(({ members }) => members.length);
  }
}

function groupOf(graph: Graph, { kind, name }: Part): Group | undefined {
  if (kind === "group") return graph.everyGroup.find((group) => group.name === name);
  if (kind === "find") return { name: `Matches for “${name}”`, members: matches(graph, name) };
  const node = graph.node(name);
  const members = node ? [node, ...graph.neighbours(node)] : [];
  return node && { name: `Around ${cut(node.label, 40)}`, members };
}
