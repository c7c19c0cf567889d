/** What waits, and where the owner is in it. A verdict shows at once, and is sent in its turn. */

import { ApiError, get, post } from "./api";
import { counted, cut } from "./dom";
import type {
  Card,
  Decided,
  Filters,
  Listing,
  LoadedCard,
  Row,
  Undone,
  Verdict,
} from "./inbox-data";

export const PAGE = 100;
const AHEAD = 6;
// The tab keeps its verdicts under this name, so that Undo outlasts a reload.
const DONE = `verdicts ${document.body.dataset.space}`;

interface Done {
  changes: string[];
  key: string;
  words: string;
}

export interface Watcher {
  draw(): void;
  say(message: string, isWarning?: boolean): void;
  /** With no error, the server answers again. */
  trouble(error?: Error): void;
  /** The card is about to change, though the owner did not move. */
  surprise(): void;
}

export class InboxState {
  filters: Filters = {};
  listing?: Listing;
  current = "";
  readonly selected = new Set<string>();
  readonly done: Done[] = JSON.parse(sessionStorage.getItem(DONE) ?? "[]");
  /** How many requests are under way that will change the card. */
  jumps = 0;
  private readonly cards = new Map<string, LoadedCard & { stamp: string }>();
  /** Those with a verdict that the listing does not reflect yet, and of those the ones saved. */
  private readonly sending = new Set<string>();
  private sent: string[] = [];
  private limit = PAGE;
  private turn: Promise<unknown> = Promise.resolve();
  private isLoadingCards = false;
  private isBehind = false;

  constructor(private readonly watcher: Watcher) {}

  get rows(): Row[] {
    return this.listing?.items.filter((row) => !this.sending.has(row.key)) ?? [];
  }

  get keys(): string[] {
    return this.listing?.keys.filter((key) => !this.sending.has(key)) ?? [];
  }

  get loaded(): LoadedCard | undefined {
    return this.cards.get(this.current);
  }

  get isSending(): boolean {
    return this.sending.size > 0;
  }

  /** Whether the current card was read after every verdict so far. */
  get isUpToDate(): boolean {
    return !this.isSending && this.cards.get(this.current)?.stamp === this.listing?.stamp;
  }

  go(key: string): void {
    this.current = key;
    this.changed();
    if (this.keys.indexOf(key) + AHEAD > this.limit) this.showMore();
  }

  move(step: number): void {
    const { keys } = this;
    const key = keys[keys.indexOf(this.current) + step];
    if (key) this.go(key);
  }

  select(key: string): void {
    if (!this.selected.delete(key)) this.selected.add(key);
    this.changed();
  }

  showMore(): void {
    this.limit += PAGE;
    this.inTurn(() => this.load());
  }

  filter(filters: Filters): void {
    this.filters = filters;
    this.selected.clear();
    this.jump(async () => {
      if (this.filters !== filters) return; // The owner has typed on.
      this.limit = PAGE;
      await this.load("");
    });
  }

  async poll(): Promise<void> {
    await this.inTurn(async () => {
      const { stamp } = await get<{ stamp: string }>("/api/inbox/stamp");
      if (stamp !== this.listing?.stamp || this.sent.length || this.isBehind) await this.load();
      this.watcher.trouble();
    });
  }

  /** `card` is there if the verdict is on that alone. `more` is said after the outcome. */
  decide(verdict: Verdict, card?: Card, more = ""): void {
    const keys = Object.keys(verdict.shown);
    const before = this.keys;
    const at = this.current;
    for (const key of keys) this.sending.add(key);
    this.current = nearest(before, this.current, new Set(this.keys));
    const send = async () => {
      const decided = await post<Decided>("/api/inbox/decide", verdict).catch((error) => {
        for (const key of keys) this.sending.delete(key);
        this.turnBack(at);
        this.watcher.say("That verdict may not have been saved.", true);
        throw error;
      });
      const { changes, left, held_back } = decided;
      const refused = held_back.map(notMerged);
      const what = card ? `“${cut(card.label, 70)}”` : counted(decided.decided, "item");
      const words = `${verdict.accept ? "Accepted" : "Rejected"} ${what}`;
      if (changes.length) this.done.push({ changes, key: at, words });
      this.saveDone();
      this.sent = this.sent.concat(keys);
      if (card && left) {
        const partly = `${words}. It has changed since it was shown, and what is new still waits.`;
        await this.load(at);
        // It has another key if its note has lost its words meanwhile.
        const now = this.rows.find((row) => row.key.startsWith(at))?.key ?? at;
        const isGone = this.listing?.departed.includes(now) ?? false;
        this.watcher.say(refused[0] ?? (changes.length ? partly : refusal(card, isGone)), true);
        return this.turnBack(now);
      }
      const others = refused.length > 1 ? `And ${refused.length - 1} more.` : "";
      const told = [`${words}.`, more, refused[0], others, stayed(left - refused.length)];
      this.watcher.say(told.filter(Boolean).join(" "), left > 0);
      // Of several verdicts in a row, the last reads the list for all.
      if (this.sending.size <= this.sent.length) await this.load();
    };
    if (card) this.inTurn(send);
    else this.jump(send);
    this.changed();
  }

  undo(): void {
    this.jump(async () => {
      const last = this.done.at(-1);
      if (!last) return this.watcher.say("There is nothing more to undo here.", true);
      const body = { changes: last.changes };
      const undone = await post<Undone>("/api/inbox/undo", body).catch((error) => {
        // A verdict that must stand does not keep the earlier ones out of reach.
        if (error instanceof ApiError && error.status === 409) this.forgetLast();
        throw error;
      });
      this.forgetLast();
      await this.load(last.key);
      const notes = counted(undone.to_ingest.length, "note");
      const more = `Candidates from ${notes} are not back until the next ingest.`;
      if (undone.to_ingest.length) this.watcher.say(`Withdrawn: ${last.words}. ${more}`, true);
      else this.watcher.say(`Undone: ${last.words}.`);
    });
  }

  private forgetLast(): void {
    this.done.pop();
    this.saveDone();
  }

  private saveDone(): void {
    sessionStorage.setItem(DONE, JSON.stringify(this.done));
  }

  private turnBack(key: string): void {
    if (this.keys.includes(key)) this.current = key;
    this.watcher.surprise();
  }

  /** Read the list again, and go to `focus` if it is there. "" is the first item. */
  private async load(focus?: string): Promise<void> {
    const listing = await get<Listing>("/api/inbox", { ...this.filters, limit: this.limit });
    const needed = listing.keys.indexOf(focus ?? this.current) + AHEAD;
    if (needed > this.limit) {
      this.limit = needed + PAGE;
      return this.load(focus);
    }
    const before = this.keys;
    this.listing = listing;
    this.isBehind = false;
    if (this.current) {
      this.current = listing.departed.find((key) => key.startsWith(this.current)) ?? this.current;
    }
    const sent = this.sent.splice(0);
    for (const key of sent) this.sending.delete(key);
    const there = new Set(this.keys);
    for (const key of this.selected) if (!there.has(key)) this.selected.delete(key);
    for (const key of this.cards.keys()) if (!there.has(key)) this.cards.delete(key);
    if (focus === "") this.current = this.keys[0] ?? "";
    else if (focus && there.has(focus)) this.current = focus;
    else if (!there.has(this.current)) {
      if (this.current && !sent.length && focus === undefined) {
        this.watcher.say("The item that you were on has changed, or was decided elsewhere.", true);
      }
      this.watcher.surprise();
      this.current = nearest(before, this.current, there);
    }
  }

  /** Fetch the next cards before they are needed. A verdict can change what they say. */
  private async loadCards(): Promise<void> {
    const { keys } = this;
    const stamp = this.listing?.stamp ?? "";
    const at = keys.indexOf(this.current);
    const wanted = keys.slice(at, at + AHEAD).filter((key, n) => {
      const held = this.cards.get(key);
      return !held || (n < 2 && held.stamp !== stamp);
    });
    if (this.isLoadingCards || !wanted.length) return;
    this.isLoadingCards = true;
    try {
      type Cards = { version: number; items: Card[] };
      const { version, items } = await get<Cards>("/api/inbox/cards", { keys: wanted.join(" ") });
      for (const card of items) this.cards.set(card.key, { card, version, stamp });
      this.isLoadingCards = false;
      if (items.length === wanted.length) return this.changed();
      // One has gone, or its note has changed on disk. The next poll reads the list again.
      this.isBehind = true;
      this.watcher.draw();
    } catch (error) {
      this.isLoadingCards = false;
      this.watcher.trouble(error as Error);
    }
  }

  private jump(work: () => Promise<void>): void {
    this.jumps += 1;
    this.inTurn(() => work().finally(() => this.jumps--));
    this.watcher.draw();
  }

  private inTurn(work: () => Promise<void>): Promise<unknown> {
    this.turn = this.turn
      .then(work)
      .catch((error) => this.watcher.trouble(error))
      .then(() => this.changed());
    return this.turn;
  }

  private changed(): void {
    this.watcher.draw();
    this.loadCards();
  }
}

/** The first that is still `there` from `key` on, or else the last before it. */
function nearest(keys: string[], key: string, there: Set<string>): string {
  const isThere = (other: string) => there.has(other);
  const [first = ""] = there;
  return (
    keys.slice(Math.max(keys.indexOf(key), 0)).find(isThere) ?? keys.findLast(isThere) ?? first
  );
}

function refusal(card: Card, isGone: boolean): string {
  if (isGone) return `Not done: “${cut(card.label, 50)}” has left its note since it was shown.`;
  const why = card.lacks.length
    ? "needs both its ends to be accepted first"
    : "has changed since it was shown, or was decided elsewhere";
  return `Not done: “${cut(card.label, 50)}” ${why}.`;
}

const notMerged = ({ label, cause }: Decided["held_back"][number]) =>
  `Not merged: “${cut(label, 70)}”. ${cause}`;

const stayed = (left: number) =>
  left > 0
    ? `Passed over ${counted(left, "item")}: changed meanwhile, or a link that lacks an end.`
    : "";
