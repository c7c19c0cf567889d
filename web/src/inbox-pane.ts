/** The card on show, and the rule that a verdict falls only on one that could have been read. */

import { button, fill, h } from "./dom";
import { cardContent, remark } from "./inbox-card";
import type { Card, LoadedCard, Tie } from "./inbox-data";
import type { InboxState } from "./inbox-state";

// Milliseconds until a card takes a verdict: one that the owner turned up, and any other.
const GLANCE = 200;
const SECOND_LOOK = 1000;
const TIES = {
  SUPERSEDES: ["u", "Accept, and retire the older"],
  ANSWERS: ["w", "Accept, and close the question"],
} as const;

export const byId = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;

export function keyed(text: string, key: string, act: () => void, className = ""): HTMLElement {
  const element = button(`${text} `, act);
  element.append(h("kbd", { ariaHidden: "true" }, key));
  return Object.assign(element, { className });
}

/** What a verdict is about. The rest follows from the owner's other verdicts. */
const substance = (card: Card) => JSON.stringify({ ...card, lacks: 0, like: 0, offers: 0 });

export class CardPane {
  /** The version in which each card was last on show for long enough. */
  readonly seen = new Map<string, number>();
  private readonly element = byId("card");
  private readonly verdicts = byId("verdicts");
  private shown?: LoadedCard;
  private isReady = false;
  private notBefore = 0;
  private timer = 0;

  constructor(
    private readonly state: InboxState,
    private readonly say: (message: string, isWarning: boolean) => void,
  ) {}

  surprise(): void {
    this.notBefore = performance.now() + SECOND_LOOK;
    this.arm();
  }

  draw(): void {
    // What an undo brings back is in a newer version than the one that was seen.
    const waiting = new Set(this.state.keys);
    for (const key of this.seen.keys()) if (!waiting.has(key)) this.seen.delete(key);
    const was = this.shown?.card;
    this.shown = this.state.loaded;
    const card = this.shown?.card;
    if (!card || JSON.stringify(card) !== JSON.stringify(was)) this.lay(card, was);
    this.showReadiness();
  }

  give(accept: boolean, tieKey = ""): void {
    if (!this.shown || !this.canDecide) return;
    const { card, version } = this.shown;
    const tie: Tie | undefined = card.offers.find((o) => TIES[o.tie.type][0] === tieKey)?.tie;
    const { scrollTop, clientHeight, scrollHeight } = this.element;
    if (tieKey && !tie) this.say("Nothing of that kind is offered here.", true);
    else if (accept && card.lacks.length && this.state.isUpToDate) {
      this.say("Accept both ends of this link first.", true);
    } else if (
      accept &&
      card.kind !== "candidate" &&
      scrollTop + clientHeight < scrollHeight - 24
    ) {
      // An agent's words were checked against nothing, so none may hide below the edge.
      this.element.scrollBy(0, clientHeight - 48);
      this.say("There is more on this card. Accept once you have come to its end.", false);
      this.arm();
    } else this.state.decide({ shown: { [card.key]: version }, accept, tie }, card);
  }

  private get canDecide(): boolean {
    return this.isReady && !this.state.jumps;
  }

  private lay(card?: Card, was?: Card): void {
    const { state, element } = this;
    this.verdicts.hidden = !state.current;
    if (!card) {
      const none = [
        h("p", {}, "Nothing matches."),
        keyed("Clear the filters", "Esc", () => state.filter({})),
      ];
      if (state.current) fill(element);
      else if (!element.querySelector(".none"))
        fill(element, h("div", { className: "none" }, ...none));
      return;
    }
    const find = (text: string) => state.filter({ text });
    fill(element, ...cardContent(card, state.listing?.colours ?? {}, find));
    fill(
      this.verdicts,
      keyed("Accept", "a", () => this.give(true), "accept"),
      keyed("Reject", "r", () => this.give(false), "reject"),
      keyed("Skip", "s", () => state.move(1), "skip"),
      ...card.offers.map(({ tie }) => {
        const [key, meaning] = TIES[tie.type];
        return keyed(meaning, key, () => this.give(true, key), "tie");
      }),
    );
    if (card.key !== was?.key) element.scrollTo(0, 0);
    else if (substance(card) === substance(was)) return;
    else if (card.kind !== "candidate") {
      element.scrollTo(0, 0);
      element.prepend(remark("warn", "This item has just changed. Read it again."));
      this.surprise();
    }
    this.arm();
  }

  private arm(): void {
    this.isReady = false;
    clearTimeout(this.timer);
    const ready = () => {
      this.isReady = true;
      this.showReadiness();
    };
    this.timer = setTimeout(ready, Math.max(GLANCE, this.notBefore - performance.now()));
    this.showReadiness();
  }

  private showReadiness(): void {
    if (this.shown && this.isReady) this.seen.set(this.shown.card.key, this.shown.version);
    this.verdicts.ariaBusy = String(!this.shown || !this.canDecide);
  }
}
