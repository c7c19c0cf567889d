/** Where the reader is in the viewer. All that it shows follows from this and the graph. */

export const LAYOUTS = ["fcose", "concentric", "grid"] as const;
export type Layout = (typeof LAYOUTS)[number];

/** How many nodes of a part are drawn at first, and how many each step adds. */
export const STEP = 40;

const PARTS = ["group", "around", "find"] as const;

/** A community by its name, a node with its neighbours by its id, or what matches some words. */
export interface Part {
  kind: (typeof PARTS)[number];
  name: string;
}

export interface Place {
  /** The types that are left out, if not the usual ones. */
  hide?: string[];
  /** Without one, the whole graph. */
  part?: Part;
  /** How many of the part's nodes are drawn. */
  room: number;
  /** The nodes whose neighbours were added, once for each step. */
  expand: string[];
  /** The id of a node, a link or a community's bubble. */
  select?: string;
  layout?: Layout;
  /** Which of a live page's lists the side panel has. */
  list?: string;
}

/** The change of place that opens a part afresh. */
export const opening = (part?: Part) => ({ part, room: STEP, expand: [], select: undefined });

/** It is kept in the address's fragment, where anything with no "=" is one of the page's anchors. */
export function placeIn(fragment: string): Place {
  const given = new URLSearchParams(fragment.slice(1));
  const kind = PARTS.find((each) => given.get(each));
  return {
    hide: given.has("hide") ? given.getAll("hide").filter(Boolean) : undefined,
    part: kind && { kind, name: given.get(kind) ?? "" },
    room: Math.max(Math.trunc(Number(given.get("room"))) || 0, STEP),
    expand: given.getAll("expand"),
    select: given.get("select") || undefined,
    layout: LAYOUTS.find((name) => name === given.get("layout")),
    list: given.get("list") || undefined,
  };
}

export function fragmentOf({ hide, part, room, expand, select, layout, list }: Place): string {
  const fields = new URLSearchParams(part ? { [part.kind]: part.name } : {});
  if (room > STEP) fields.set("room", String(room));
  for (const id of expand) fields.append("expand", id);
  for (const type of hide?.length === 0 ? [""] : (hide ?? [])) fields.append("hide", type);
  for (const [name, value] of Object.entries({ select, layout, list })) {
    if (value) fields.set(name, value);
  }
  return fields.size ? `#${fields}` : "";
}
