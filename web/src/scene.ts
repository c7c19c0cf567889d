/** What the canvas is to draw: some nodes with their links, or the communities. */

import type { ElementDefinition } from "cytoscape";
import {
  type Graph,
  isDerived,
  isMention,
  isRetired,
  isUnreviewed,
  type Link,
  linkId,
  type Node,
  otherEnd,
} from "./data";
import { cut, spoken, UNSPACED } from "./dom";
import { tally } from "./status";
import type { Bubble } from "./view";

const HOLDS = new Set(["contains", "has_a", "parent_of"]);
const IS_IN = new Set(["part_of", "is_a", "child_of"]);

const MAX_DEPTH = 6;
const CAPTION = 56;
const SUBJECT = 24;

/** In a long "Subject: what was said", the rest is the news. A neighbour may show the subject. */
function caption(label: string, neighbours: Node[] = []): string {
  const [, subject, said] = (label.length > CAPTION && /^(.{16,}?): (.{16,})$/.exec(label)) || [];
  let text = cut(label, CAPTION);
  if (subject && said) {
    const isBeside = neighbours.some(
      (other) => other.label.toLowerCase() === subject.toLowerCase(),
    );
    text = isBeside
      ? cut(`…${said}`, CAPTION)
      : cut(`${cut(subject, SUBJECT)}: ${said}`, CAPTION + 8);
  }
  // The canvas wraps lines only at spaces, of which a zero-width one will do.
  return text.replace(UNSPACED, "$&\u200b");
}

export function sceneOf(graph: Graph, nodes: Node[], nested: boolean): ElementDefinition[] {
  const shown = new Set(nodes);
  const degree = new Map<Node, number>();
  const links = nodes.flatMap((node) => {
    const all = graph.links(node);
    degree.set(node, all.filter((link) => !isMention(link)).length);
    return all.filter((link) => link.src === node && shown.has(link.dst));
  });
  const nesting = nested ? nestingOf(links) : new Map<Node, Link>();
  const boxes = new Set(nesting.values());
  const drawNode = (node: Node): ElementDefinition => {
    const holder = nesting.get(node);
    const beside = graph.neighbours(node).filter((other) => shown.has(other));
    const data = {
      id: node.id,
      parent: holder && otherEnd(holder, node).id,
      label: caption(node.label, beside) + (isRetired(node) ? `\n(${node.status})` : ""),
      colour: graph.colour(node.type),
      size: Math.min(14 + 6 * Math.sqrt(degree.get(node) ?? 0), 52),
      node,
    };
    const isSource = node.type === "source";
    const doubted = node.confidence || node.status ? "doubted" : "";
    const unreviewed = isUnreviewed(node) ? "unreviewed" : "";
    const retired = isRetired(node) ? "retired" : "";
    return { data, classes: [isSource ? "source" : "", doubted, unreviewed, retired] };
  };
  // Among many links their labels are a fog, so only the selected node's have them.
  const isDense = links.length > Math.max(80, 2 * nodes.length);
  const drawLink = (link: Link): ElementDefinition => ({
    data: {
      id: linkId(link),
      source: link.src.id,
      target: link.dst.id,
      label: isMention(link) ? "" : cut(spoken(link.word), 24),
      width: 1.2,
      link,
    },
    classes: [
      isDerived(link) ? "derived" : isMention(link) ? "mention" : "",
      isDense ? "dense" : "",
      link.quotes.every(isUnreviewed) ? "unreviewed" : "",
    ],
  });
  return [...nodes.map(drawNode), ...links.filter((link) => !boxes.has(link)).map(drawLink)];
}

/** The link that puts each node in its box. Second parents, rings and great depths stay arrows. */
function nestingOf(links: Link[]): Map<Node, Link> {
  const nesting = new Map<Node, Link>();
  for (const link of links) {
    const word = link.word.toLowerCase().replace(/[ -]/g, "_");
    if (!HOLDS.has(word) && !IS_IN.has(word)) continue;
    const child = HOLDS.has(word) ? link.dst : link.src;
    let above: Node | undefined = otherEnd(link, child);
    while (above && above !== child) {
      const next: Link | undefined = nesting.get(above);
      above = next && otherEnd(next, above);
    }
    if (!above && !nesting.has(child)) nesting.set(child, link);
  }
  const depth = (node: Node): number => {
    const link = nesting.get(node);
    return link ? 1 + depth(otherEnd(link, node)) : 0;
  };
  for (const node of [...nesting.keys()].filter((node) => depth(node) > MAX_DEPTH)) {
    nesting.delete(node);
  }
  return nesting;
}

export function overviewOf(graph: Graph, groups: Bubble[]): ElementDefinition[] {
  const groupOf = new Int32Array(graph.data.nodes.length).fill(-1);
  const largest = Math.max(...groups.map(({ members }) => members.length));
  const bubbles = groups.map((group, number) => {
    const nodes = group.members;
    const types = new Map<string, number>();
    for (const node of nodes) {
      groupOf[graph.place(node)] = number;
      types.set(node.type, (types.get(node.type) ?? 0) + 1);
    }
    const slices = [...types].sort((one, other) => other[1] - one[1]).slice(0, 8);
    const [name = ""] = group.name.split(" · ");
    const data = {
      id: group.id,
      label: `${caption(name)}\n${tally(graph, nodes)}`,
      name: caption(cut(name, SUBJECT)).replace(/[_/-]/g, "$&\u200b"),
      colour: graph.colour(slices[0]?.[0] ?? ""),
      size: 24 + 64 * Math.sqrt(nodes.length / largest),
      slices: slices.map(([type, n]) => [graph.colour(type), (100 * n) / nodes.length]),
      group,
    };
    return { data, classes: "group" };
  });

  const count = groups.length;
  const between = new Int32Array(count * count);
  for (const edge of graph.data.edges) {
    const [one = -1, other = -1] = [groupOf[edge.src], groupOf[edge.dst]];
    const cell = Math.min(one, other) * count + Math.max(one, other);
    if (one >= 0 && other >= 0 && one !== other) between[cell] = (between[cell] ?? 0) + 1;
  }
  // Only the strongest ties: in a large graph nearly every pair of communities has some.
  const ties = [...between.entries()].filter(([, n]) => n).sort((one, other) => other[1] - one[1]);
  const lines = ties.slice(0, 2 * bubbles.length).map(([cell, n]) => ({
    data: {
      source: groups[Math.floor(cell / count)]?.id,
      target: groups[cell % count]?.id,
      label: "",
      width: 1 + (6 * n) / (ties[0]?.[1] ?? n),
    },
    classes: "tie",
  }));
  return [...bubbles, ...lines];
}
