/** A community, or a node with its neighbours. It holds ids, which outlast a change of the graph. */

import type { Graph, Group, Node } from "./data";

/** How many nodes one expansion adds. */
export const STEP = 40;

/** Of `members`, the first `room` that the filter lets through are drawn, and all of `added`. */
export class Part {
  readonly name: string;
  readonly members: string[];
  readonly added = new Set<string>();
  room = STEP;

  constructor({ name, members }: Group) {
    this.name = name;
    this.members = members.map((node) => node.id);
  }

  /** Add what has joined this community since, or has been linked to a node that is drawn. */
  follow(old: Graph, graph: Graph, drawn: Iterable<Node>): void {
    const group = graph.groups.find(({ name }) => name === this.name);
    const joined = (group?.members ?? []).filter((node) => !old.node(node.id));
    const linked = [...drawn].flatMap((node) => {
      const had = new Set(old.neighbours(node).map(({ id }) => id));
      const now = graph.node(node.id);
      return now ? graph.neighbours(now).filter(({ id }) => !had.has(id)) : [];
    });
    const known = new Set(this.members);
    const arrivals = [...new Set([...linked, ...joined].map(({ id }) => id))];
    this.members.push(...arrivals.filter((id) => !known.has(id)));
    for (const id of arrivals.slice(0, STEP)) this.added.add(id);
  }
}
