/** What waits, and where the owner is in it. A verdict shows at once, and is sent in its turn. */

import { ApiError, get, post } from "../api";
import { counted, cut } from "../dom";
import { Choices } from "./choices";
import {
  type Action,
  type Decided,
  FACETS,
  type Filters,
  keysOf,
  type Listing,
  type Outline,
  type Row,
  type Sort,
  type Step,
  sortsOf,
  type Undone,
  type Verdict,
} from "./data";
import { amount, verdictInWords } from "./words";

const PAGE = 100;
const AHEAD = 3;
const INSIDE = 50;
const FILTERS = ["text", ...FACETS] as const;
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
  /** The step is about to change, though the owner did not move. */
  surprise(): void;
}

export class InboxState {
  filters: Filters = {};
  listing?: Listing;
  /** The key of the step on show. */
  current = "";
  /** What the latest ingest changed here, until the owner has dismissed it. */
  news?: { words: string; step: string };
  readonly selected = new Set<string>();
  readonly choices = new Choices();
  readonly done: Done[] = JSON.parse(sessionStorage.getItem(DONE) ?? "[]");
  /** How many requests are under way that will change the step. */
  jumps = 0;
  private readonly held = new Map<string, { step: Step; stamp: string }>();
  /** The steps with a verdict that the listing does not reflect yet, and of those the ones saved. */
  private readonly sending = new Set<string>();
  private sent: string[] = [];
  private limit = PAGE;
  private inside = 0;
  private turn: Promise<unknown> = Promise.resolve();
  private isLoadingStep = false;
  private isBehind = false;

  constructor(private readonly watcher: Watcher) {}

  get rows(): Row[] {
    return this.listing?.rows.filter((row) => !this.sending.has(row.key)) ?? [];
  }

  get steps(): Outline[] {
    return this.listing?.steps.filter((step) => !this.sending.has(step.key)) ?? [];
  }

  get keys(): string[] {
    return this.steps.map((step) => step.key);
  }

  get loaded(): Step | undefined {
    return this.held.get(this.current)?.step;
  }

  get isSending(): boolean {
    return this.sending.size > 0;
  }

  /** Start with the filters and the step that the address names. */
  start(): void {
    const query = new URLSearchParams(location.search);
    const filters = Object.fromEntries(FILTERS.map((name) => [name, query.get(name) ?? ""]));
    this.filter(filters, query.get("step") ?? "");
  }

  go(key: string): void {
    this.current = key;
    this.changed();
    if (this.keys.indexOf(key) + AHEAD > this.limit) this.showMore();
  }

  move(by: number): void {
    const { keys } = this;
    const key = keys[keys.indexOf(this.current) + by];
    if (key) this.go(key);
  }

  /** With `asRange`, all from the last one that was selected to this one. */
  select(key: string, asRange = false): void {
    const { keys, selected } = this;
    const ends = [key, [...selected].at(-1) ?? this.current].map((end) => keys.indexOf(end));
    if (asRange)
      for (const each of keys.slice(Math.min(...ends), Math.max(...ends) + 1)) selected.add(each);
    else if (!selected.delete(key)) selected.add(key);
    this.changed();
  }

  showMore(): void {
    this.limit += PAGE;
    this.inTurn(() => this.load());
  }

  /** Show more of the names and links in the markup's step. */
  lookInside(): void {
    const held = this.held.get(this.current);
    this.inside += INSIDE;
    if (held) held.stamp = "";
    this.changed();
  }

  filter(filters: Filters, focus = ""): void {
    this.filters = filters;
    if (this.selected.size) this.watcher.say("The selection is cleared, as the filters changed.");
    this.selected.clear();
    this.jump(async () => {
      if (this.filters !== filters) return; // The owner has typed on.
      this.limit = PAGE;
      this.inside = 0;
      await this.load(focus, true);
    });
  }

  async poll(): Promise<void> {
    await this.inTurn(async () => {
      const { stamp } = await get<{ stamp: string }>("/api/inbox/stamp");
      if (stamp !== this.listing?.stamp || this.sent.length || this.isBehind) await this.load();
      this.watcher.trouble();
    });
  }

  /** `steps` are those that the verdict falls on. `more` is said after the outcome. */
  decide(verdict: Verdict, steps: (Outline | Step)[], more = ""): void {
    const keys = steps.map((step) => step.key);
    const [first] = steps;
    const title = first && "items" in first ? first.title : "";
    const [before, at, sorts] = [this.keys, this.current, sortsOf(steps)];
    for (const key of keys) this.sending.add(key);
    this.current = nearest(before, this.current, new Set(this.keys));
    const send = async () => {
      const decided = await post<Decided>("/api/inbox/decide", verdict).catch((error) => {
        for (const key of keys) this.sending.delete(key);
        this.turnBack(at);
        this.watcher.say("That verdict may not have been saved.", true);
        throw error;
      });
      const given = decided.keys.map((key): [Sort, Action] => [
        sorts.get(key) ?? "claim",
        verdict.choices?.[key]?.action ?? verdict.action,
      ]);
      const what = verdictInWords(given, "past") || "Nothing was decided";
      const words = title ? `${what}: “${cut(title, 70)}”` : what;
      if (decided.changes.length) this.done.push({ changes: decided.changes, key: at, words });
      this.saveDone();
      this.choices.forget(decided.keys);
      this.sent = this.sent.concat(keys);
      const told = [`${words}.`, more, ...leftOver(decided)].filter(Boolean).join(" ");
      this.watcher.say(told, decided.left > 0);
      if (title && decided.left) {
        await this.load();
        const cards = new Set([...sorts.keys()].flatMap((key) => [key, `${key}-gone`]));
        const rest = this.steps.find((s) => s.key === at || keysOf(s).some((k) => cards.has(k)));
        this.turnBack(rest?.key ?? at);
        // Of several verdicts in a row, the last reads the list for all.
      } else if (this.sending.size <= this.sent.length) await this.load();
    };
    if (title) this.inTurn(send);
    else this.jump(send);
    this.changed();
  }

  undo(): void {
    this.jump(async () => {
      const last = this.done.at(-1);
      if (!last) return this.watcher.say("Earlier verdicts are under History.", true);
      const body = { changes: last.changes };
      const undone = await post<Undone>("/api/inbox/undo", body).catch((error) => {
        // A verdict that must stand does not keep the earlier ones out of reach.
        if (error instanceof ApiError && error.status === 409) this.forgetVerdict(last.changes[0]);
        throw error;
      });
      this.forgetVerdict(last.changes[0]);
      await this.load(last.key);
      const notes = counted(undone.to_ingest.length, "note");
      const more = `Candidates from ${notes} are not back until the next ingest.`;
      if (undone.to_ingest.length) this.watcher.say(`Withdrawn: ${last.words}. ${more}`, true);
      else this.watcher.say(`Undone: ${last.words}.`);
    });
  }

  /** Undo no longer reaches the verdict that made this change. */
  forgetVerdict(change = ""): void {
    const at = this.done.findIndex(({ changes }) => changes.includes(change));
    if (at >= 0) this.done.splice(at, 1);
    this.saveDone();
  }

  private saveDone(): void {
    sessionStorage.setItem(DONE, JSON.stringify(this.done));
  }

  private turnBack(key: string): void {
    if (this.keys.includes(key)) this.current = key;
    this.watcher.surprise();
  }

  /** Read the list again, and go to `focus` if it is there. "" is the first step. */
  private async load(focus?: string, isFiltered = false): Promise<void> {
    const listing = await get<Listing>("/api/inbox", { ...this.filters, limit: this.limit });
    const needed = listing.steps.findIndex(({ key }) => key === (focus ?? this.current)) + AHEAD;
    if (needed > this.limit) {
      this.limit = needed + PAGE;
      return this.load(focus, isFiltered);
    }
    const [before, was] = [this.keys, this.listing];
    const onShow = new Set(this.loaded ? keysOf(this.loaded) : []);
    if (was && !isFiltered && was.last_read[0] !== listing.last_read[0])
      this.announce(was, listing);
    this.listing = listing;
    this.isBehind = false;
    const sent = this.sent.splice(0);
    for (const key of sent) this.sending.delete(key);
    const there = new Set(this.keys);
    for (const key of this.selected) if (!there.has(key)) this.selected.delete(key);
    for (const key of this.held.keys()) {
      if (isFiltered || !there.has(key) || sent.includes(key)) this.held.delete(key);
    }
    if (focus && there.has(focus)) this.current = focus;
    else if (isFiltered) this.current = this.keys[0] ?? "";
    else if (!there.has(this.current)) {
      // A step is named after its first claim, which an edit of the note may have changed.
      const heir = this.steps.find((step) => keysOf(step).some((key) => onShow.has(key)));
      if (this.current && !sent.length && focus === undefined) {
        this.watcher.say("The step that you were on has changed, or was decided elsewhere.", true);
      }
      this.watcher.surprise();
      this.current = heir?.key ?? nearest(before, this.current, there);
    }
  }

  private announce(was: Listing, now: Listing): void {
    // A candidate's key starts with what stays the same when its quotes change.
    const claimOf = (key: string) => key.split(".")[0];
    const known = new Set(was.steps.flatMap(keysOf).map(claimOf));
    const isNew = (key: string) => !known.has(claimOf(key));
    const sorts = [...sortsOf(now.steps)].filter(([key]) => isNew(key)).map(([, sort]) => sort);
    const step = now.steps.find((each) => keysOf(each).some(isNew))?.key;
    if (step) this.news = { words: `Read ${now.last_read[1]}. New here: ${amount(sorts)}.`, step };
  }

  /** Fetch the next steps before they are needed. A verdict can change what they say. */
  private async loadSteps(): Promise<void> {
    const { keys, filters, inside } = this;
    const stamp = this.listing?.stamp ?? "";
    const at = keys.indexOf(this.current);
    const key = keys.slice(at, at + AHEAD).find((each, n) => {
      const held = this.held.get(each);
      return !held || (n < 2 && held.stamp !== stamp);
    });
    if (this.isLoadingStep || this.isBehind || this.jumps || !key) return;
    this.isLoadingStep = true;
    try {
      const step = await get<Step | null>("/api/inbox/step", { ...filters, key, inside });
      // One that has gone makes the next poll read the list again.
      this.isBehind = !step;
      const isWanted = filters === this.filters && inside === this.inside;
      if (step && isWanted) this.held.set(key, { step, stamp });
      this.isLoadingStep = false;
      this.changed();
    } catch (error) {
      this.isLoadingStep = false;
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
    this.loadSteps();
    this.showAddress();
  }

  private showAddress(): void {
    const address = new URL(location.href);
    const wanted = { ...this.filters, step: this.current };
    for (const name of [...FILTERS, "step"] as const) {
      if (wanted[name]) address.searchParams.set(name, wanted[name]);
      else address.searchParams.delete(name);
    }
    if (this.listing && address.href !== location.href) history.replaceState(null, "", address);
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

function leftOver({ left, held_back }: Decided): string[] {
  const [refused, ...others] = held_back;
  const stayed = left - held_back.length;
  const why = "changed since it was shown, or a link that lacks an end";
  return [
    refused ? `Not merged: “${cut(refused.label, 70)}”. ${refused.cause}` : "",
    others.length ? `And ${others.length} more.` : "",
    stayed > 0 ? `Passed over ${stayed.toLocaleString("en")}: ${why}.` : "",
  ];
}
