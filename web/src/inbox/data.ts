/** What the inbox's routes send (mygraph/server/pages/inbox.py). */

export type Kind = "proposal" | "candidate" | "note" | "gone";
export const FACETS = ["kind", "type", "source", "confidence"] as const;
export type Facet = (typeof FACETS)[number];
export type Filters = Partial<Record<Facet | "text", string>>;

/** What a bulk verdict tells apart. A departed candidate was never accepted. A gone claim was. */
export type Sort = Exclude<Kind, "candidate"> | "claim" | "markup" | "warned" | Departed;
type Departed = "departed" | "departed_markup";

export interface Outline {
  key: string;
  /** The keys of its cards that fit the filters. */
  cards: Partial<Record<Sort, string[]>>;
}

export interface Row extends Outline {
  title: string;
  day: string;
  /** Its first claim, where the title is not that. */
  sample: string;
  is_old: boolean;
}

export interface Listing {
  version: number;
  stamp: string;
  steps: Outline[];
  /** The first of `steps`. */
  rows: Row[];
  facets: Record<Facet, Record<string, number>>;
  colours: Record<string, string>;
  /** These count all that waits, whether it fits or not. */
  waiting: number;
  in_words: string;
  gone: number;
  /** The latest ingest: its change, and what it read. */
  last_read: [string, string];
}

export interface QuoteInContext {
  source: string;
  line: number;
  page: number;
  headings: string[];
  speaker: string;
  time: string;
  date: string;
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
  other: { id: string; label: string };
  other_day: string;
  reason: string;
}

export interface Card {
  key: string;
  kind: Kind;
  id: string;
  type: string;
  label: string;
  link: [] | [string, string, string];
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
  like: { id: string; label: string }[];
  offers: SuggestedLink[];
}

/** As a candidates file spells them. A link has only a type. */
export interface Fields {
  type?: string;
  label?: string;
  body?: string;
  owners?: string[];
  due?: string;
  state?: string;
}

export interface Claim {
  card: Card;
  /** What is accepted with it, as in "involves Ines". */
  links: string[];
  /** What an edit starts from, if it can be edited. */
  fields: Fields | null;
  is_task: boolean;
}

export interface Mention {
  day: string;
  text: string;
}

export interface Item {
  day: string;
  subject: string;
  claims: Claim[];
  later: Mention | null;
}

export interface Step {
  key: string;
  /** Of the graph that it was read from. */
  version: number;
  title: string;
  facts: string;
  history: Mention[];
  items: Item[];
  /** For the markup, a line for each type. Its claims are only some of those that it covers. */
  summary: string[];
  cards: Outline["cards"];
}

export type Action = "accept" | "reject" | "done";

/** How one card differs from the verdict on its step. */
export interface Choice {
  action?: Action;
  tie?: Tie;
  edit?: Fields;
  /** The id of the claim for which it is more evidence. */
  into?: string;
}

export interface Verdict {
  /** The version in which each card was seen. */
  shown: Record<string, number>;
  action: Action;
  choices?: Record<string, Choice>;
}

export interface Undone {
  /** The notes whose candidates only the next ingest brings back. */
  to_ingest: string[];
}

export interface Decided {
  changes: string[];
  keys: string[];
  left: number;
  /** Those of `left` that the store refused. */
  held_back: { label: string; cause: string }[];
}

export interface PastVerdict {
  verdict: string;
  id: string;
  type: string;
  label: string;
  stands: boolean;
}

export interface PastChange {
  id: string;
  time: string;
  undone: boolean;
  tally: Record<string, string>;
  verdicts: PastVerdict[];
  more: number;
}

export const keysOf = ({ cards }: Pick<Outline, "cards">) => Object.values(cards).flat();

export const claimsOf = (step: Step) => step.items.flatMap((item) => item.claims);

export const sortsOf = (steps: Pick<Outline, "cards">[]) =>
  new Map(
    steps.flatMap(({ cards }) =>
      Object.entries(cards).flatMap(([sort, keys]) => keys.map((key) => [key, sort as Sort])),
    ),
  );
