/** What the inbox's routes send (mygraph/server/pages/inbox.py). */

export type Kind = "proposal" | "candidate" | "note" | "gone";
export const FACETS = ["kind", "type", "source", "confidence"] as const;
export type Facet = (typeof FACETS)[number];
export type Filters = Partial<Record<Facet | "text", string>>;

interface Named {
  key: string;
  kind: Kind;
  type: string;
  label: string;
  link: [] | [string, string, string];
}

export interface Row extends Named {
  warned: boolean;
}

export interface Listing {
  version: number;
  stamp: string;
  /** The first of those in `keys`. */
  items: Row[];
  keys: string[];
  unwarned: string[];
  /** The candidates whose words have left their notes. */
  departed: string[];
  /** By key, of those that are not candidates. */
  kinds: Record<string, Kind>;
  facets: Record<Facet, Record<string, number>>;
  colours: Record<string, string>;
  waiting: number;
}

export interface QuoteInContext {
  source: string;
  line: number;
  page: number;
  headings: string[];
  speaker: string;
  time: string;
  before: string;
  excerpt: string;
  after: string;
  reply: string;
  is_verified: boolean;
}

export interface Tie {
  src: string;
  type: "SUPERSEDES" | "ANSWERS";
  dst: string;
  day: string;
}

export interface SuggestedLink {
  tie: Tie;
  other: { label: string };
  other_day: string;
  reason: string;
}

export interface Card extends Named {
  id: string;
  sources: string[];
  body: string;
  confidence: string;
  warnings: { reason: string; detail: string }[];
  quotes: QuoteInContext[];
  details: string[];
  effects: string[];
  lacks: string[];
  aliases: string[];
  tags: string[];
  like: { label: string }[];
  offers: SuggestedLink[];
}

/** A card, with the version of the graph that it was read from. */
export interface LoadedCard {
  card: Card;
  version: number;
}

export interface Verdict {
  shown: Record<string, number>;
  accept: boolean;
  tie?: Tie;
}

export interface Undone {
  /** The notes whose candidates only the next ingest brings back. */
  to_ingest: string[];
}

export interface Decided {
  changes: string[];
  decided: number;
  left: number;
  /** Those of `left` that the store refused. */
  held_back: { label: string; cause: string }[];
}
