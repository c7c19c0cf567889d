/** The graph as mygraph/reports/export/view.py writes it, and an index over that. */

/** High confidence and the status "accepted" are left out. */
export interface Standing {
  confidence?: string;
  status?: string;
}

export interface Node extends Standing {
  id: string;
  type: string;
  label: string;
  body?: string;
  aliases?: string[];
  tags?: string[];
  date?: string;
  /** Its owners, due date and state. */
  particulars?: string;
  done?: boolean;
  /** How many quotes it has beyond those that a live page holds. */
  more_quotes?: number;
}

/** One quote. `src`, `dst` and `source` are places in the list of nodes. */
export interface Edge extends Standing {
  src: number;
  dst: number;
  type: string;
  source: number;
  excerpt: string;
  evidence: string;
  /** In the user's file as it is today. */
  line?: number;
  page?: number;
  /** Of a verified quote, unless it stands in its note: moved, gone, deleted or unknown. */
  state?: string;
  moved_to?: string;
  speaker?: string;
  /** That of its message or of its entry in a log. */
  date?: string;
  warnings?: string[];
  derived?: boolean;
  rationale?: string;
  /** What a memory server called the relation. */
  word?: string;
}

export interface Data {
  /** The best linked first. */
  nodes: Node[];
  edges: Edge[];
  groups: { name: string; members: number[] }[];
  types: { name: string; colour: string; hidden: boolean; is_name?: boolean }[];
  focus: number | null;
}

/** All the quotes of one relation. */
export interface Link {
  src: Node;
  dst: Node;
  type: string;
  /** The type, unless a memory server had a word of its own for it. */
  word: string;
  quotes: Edge[];
}

export interface Group {
  name: string;
  members: Node[];
}

export const isReason = ({ type }: { type: string }) => type === "REASON_IN";
/** Whether it leads from a claim to a source. */
export const isMention = (edge: { type: string }) =>
  edge.type === "MENTIONED_IN" || edge.type === "MADE_AT" || isReason(edge);
export const otherEnd = (link: Link, node: Node) => (link.src === node ? link.dst : link.src);
export const isDerived = (link: Link) => link.quotes.every((quote) => quote.derived);
export const isUnreviewed = ({ status }: Standing) => status === "unreviewed";
export const isRetired = ({ status }: Standing) =>
  status === "retracted" || status === "superseded";
export const isGone = ({ state }: Edge) => state === "gone" || state === "deleted";
export const isEdited = ({ warnings }: Edge) => Boolean(warnings?.includes("claim_edited"));
export const linkId = (link: Link) =>
  [link.src.id, link.type, link.word, link.dst.id, isDerived(link)].join("\t");

export class Graph {
  readonly groups: Group[];
  /** With groups for the nodes that are in no community, so that each node is in one. */
  readonly everyGroup: Group[];
  readonly usuallyHidden: string[];
  /** People, topics and the like, which state nothing. */
  readonly nameTypes: string[];
  private readonly places = new Map<string, number>();
  private readonly touching: Edge[][];
  private readonly colours: Map<string, string>;

  constructor(readonly data: Data) {
    this.touching = data.nodes.map((node, place) => {
      this.places.set(node.id, place);
      return [];
    });
    for (const edge of data.edges) {
      this.touching[edge.src]?.push(edge);
      if (edge.dst !== edge.src) this.touching[edge.dst]?.push(edge);
    }
    this.groups = data.groups.map(({ name, members }) => ({
      name,
      members: members.flatMap((place) => data.nodes[place] ?? []),
    }));
    const grouped = new Set(this.groups.flatMap(({ members }) => members));
    const rest = data.nodes.filter((node) => !grouped.has(node));
    this.everyGroup = [
      ...this.groups,
      { name: "Retired or done", members: rest.filter(({ type }) => type !== "source") },
      { name: "Sources", members: rest.filter(({ type }) => type === "source") },
    ];
    this.usuallyHidden = data.types.filter(({ hidden }) => hidden).map(({ name }) => name);
    this.nameTypes = data.types.filter(({ is_name }) => is_name).map(({ name }) => name);
    this.colours = new Map(data.types.map((type) => [type.name, type.colour]));
  }

  node(id: string): Node | undefined {
    return this.data.nodes[this.places.get(id) ?? -1];
  }

  /** By its `linkId`. */
  link(id: string): Link | undefined {
    const src = this.node(id.split("\t")[0] ?? "");
    return src && id.includes("\t") ? this.links(src).find((it) => linkId(it) === id) : undefined;
  }

  /** Those of these that it has. */
  nodes(ids: Iterable<string>): Node[] {
    return [...ids].flatMap((id) => this.node(id) ?? []);
  }

  neighbours(node: Node): Node[] {
    const others = this.links(node).map((link) => otherEnd(link, node));
    return [...new Set(others)].filter((other) => other !== node);
  }

  colour(type: string): string {
    return this.colours.get(type) ?? "grey";
  }

  /** The node's own evidence: verified first, and sentences before bare names. */
  quotes(node: Node): Edge[] {
    const worth = (edge: Edge) =>
      (edge.evidence === "verified" && !isGone(edge) ? 100 : 0) + Math.min(edge.excerpt.length, 80);
    return this.edges(node)
      .filter((edge) => isMention(edge) && !isReason(edge) && edge.src === this.place(node))
      .sort((one, other) => worth(other) - worth(one));
  }

  /** The quotes that say why. */
  reasons(node: Node): Edge[] {
    return this.edges(node).filter((edge) => isReason(edge) && edge.src === this.place(node));
  }

  /** Every link of a node, mentions too, with the best linked neighbours first. */
  links(node: Node): Link[] {
    const found = new Map<string, Link>();
    for (const edge of this.edges(node)) {
      if (isReason(edge)) continue;
      const [src, dst] = [this.data.nodes[edge.src], this.data.nodes[edge.dst]];
      const { type, word = type } = edge;
      const key = `${edge.src} ${edge.dst} ${edge.derived} ${type} ${word}`;
      if (src && dst && !found.has(key)) found.set(key, { src, dst, type, word, quotes: [] });
      found.get(key)?.quotes.push(edge);
    }
    const place = (link: Link) => this.place(otherEnd(link, node));
    return [...found.values()].sort((one, other) => place(one) - place(other));
  }

  place(node: Node): number {
    return this.places.get(node.id) ?? -1;
  }

  private edges(node: Node): Edge[] {
    return this.touching[this.place(node)] ?? [];
  }
}
