/** The step on show, and the rule that a verdict falls only on one that could have been read. */

import { fill, h } from "../dom";
import { isSame } from "./choices";
import {
  type Action,
  type Claim,
  claimsOf,
  keysOf,
  type Sort,
  type Step,
  sortsOf,
  type Tie,
} from "./data";
import { openEditor } from "./edit";
import { byId, keyed, remark } from "./elements";
import type { InboxState } from "./state";
import { StepView } from "./step";
import { verdictInWords } from "./words";

// Milliseconds until a step takes a verdict: one that the owner turned up, and any other.
const GLANCE = 200;
const SECOND_LOOK = 1000;

/** What a verdict is about. The rest follows from the owner's other verdicts. */
const substance = (step: Step) => [
  step.cards,
  claimsOf(step).flatMap(({ card }) => (card.kind === "candidate" ? [] : [card])),
];

export class StepPane {
  /** The version in which each card was last on show for long enough. */
  readonly seen = new Map<string, number>();
  private readonly element = byId("card");
  private readonly verdicts = byId("verdicts");
  private shown?: Step;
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
    const waiting = new Set(this.state.steps.flatMap(keysOf));
    for (const key of this.seen.keys()) if (!waiting.has(key)) this.seen.delete(key);
    const was = this.shown;
    this.shown = this.state.loaded;
    const { shown: step, element } = this;
    if (!step || !isSame({ ...step, version: 0 }, { ...was, version: 0 })) this.lay();
    if (step && step.key !== was?.key) {
      element.scrollTo(0, 0);
      this.arm();
    } else if (step && was && !isSame(substance(step), substance(was))) {
      element.scrollTo(0, 0);
      element.prepend(remark("warn", "This step has just changed. Read it again."));
      this.surprise();
    }
    this.showReadiness();
  }

  give(action: Action): void {
    const { shown: step, element, state } = this;
    if (!step || !this.canDecide) return;
    const last = [...element.querySelectorAll(".must-read:not(.off)")].at(-1);
    const edge = element.getBoundingClientRect().bottom + 24;
    if (action === "done" && !canFinish(step)) this.say("This is not a task that has gone.", true);
    else if (action === "accept" && last && last.getBoundingClientRect().bottom > edge) {
      // A warning must not hide below the edge, nor may an agent's words, which nothing checked.
      element.scrollBy(0, element.clientHeight - 48);
      this.say("There is more to read in this step. Accept once you have come to it.", false);
      this.arm();
    } else state.decide(state.choices.verdict(step, action), [step]);
  }

  /** Accept, with every link of this type that is offered. */
  tie(type: Tie["type"]): void {
    this.acceptWith("Nothing of that kind is offered here.", ({ card }) => {
      const offer = card.offers.find(({ tie }) => tie.type === type);
      return offer && { tie: offer.tie, into: undefined };
    });
  }

  /** Accept, with each claim that is like one in the graph as more evidence for that one. */
  merge(): void {
    this.acceptWith("You have nothing like these to merge into.", ({ card }) => {
      const [like] = card.like;
      return like && { into: like.id, tie: undefined };
    });
  }

  toggle(number: number): void {
    const key = this.claims[number - 1]?.card.key;
    const box = key ? byId(`on-${key}`) : undefined;
    box?.focus();
    box?.click();
  }

  /** The claim that has the focus, or else the first. */
  edit(): void {
    const key = document.activeElement?.closest<HTMLElement>(".claim")?.dataset.key;
    const claim = this.claims.find(({ card }) => card.key === key) ?? this.claims[0];
    if (claim?.fields) this.editClaim(claim);
    else this.say("Nothing here can be edited.", true);
  }

  scroll(pages: number): void {
    this.element.scrollBy(0, pages * (this.element.clientHeight - 48));
  }

  private get claims(): Claim[] {
    return this.shown ? claimsOf(this.shown) : [];
  }

  private get canDecide(): boolean {
    return this.isReady && !this.state.jumps;
  }

  private acceptWith(none: string, choiceFor: (claim: Claim) => object | undefined): void {
    if (!this.canDecide) return;
    const chosen = this.claims.map((claim) => [claim.card.key, choiceFor(claim)] as const);
    for (const [key, choice] of chosen) if (choice) this.state.choices.set(key, choice);
    this.lay();
    if (chosen.some(([, choice]) => choice)) this.give("accept");
    else this.say(none, true);
  }

  private editClaim(claim: Claim): void {
    openEditor(claim, this.state.choices, () => this.lay());
  }

  private lay(): void {
    const { state, element, shown: step } = this;
    this.verdicts.hidden = !state.current;
    if (!step) {
      const none = [
        h("p", {}, "Nothing matches."),
        keyed("Clear the filters", "Esc", () => state.filter({})),
      ];
      if (state.current) fill(element);
      else if (!element.querySelector(".none"))
        fill(element, h("div", { className: "none" }, ...none));
      return;
    }
    const view = new StepView(step, state.choices, state.listing?.colours ?? {}, {
      redraw: () => this.lay(),
      edit: (claim) => this.editClaim(claim),
      find: (text) => state.filter({ text }),
      showMore: () => state.lookInside(),
    });
    const focused = document.activeElement;
    const { scrollTop } = element;
    fill(element, ...view.content());
    element.scrollTop = scrollTop;
    fill(
      this.verdicts,
      canFinish(step) && keyed("Mark done", "c", () => this.give("done"), "accept"),
      keyed(
        this.meaning(step, "accept"),
        "a",
        () => this.give("accept"),
        step.cards.gone ? "" : "accept",
      ),
      keyed(this.meaning(step, "reject"), "r", () => this.give("reject"), "reject"),
      keyed("Skip", "s", () => state.move(1), "skip"),
    );
    if (focused && !focused.isConnected) {
      (document.getElementById(focused.id) ?? element).focus({ preventScroll: true });
    }
  }

  private meaning(step: Step, action: Action): string {
    if (step.cards.gone) return action === "accept" ? "Keep" : "Drop";
    const { choices = {} } = this.state.choices.verdict(step, action);
    const given = [...sortsOf([step])].map(([key, sort]): [Sort, Action] => [
      sort,
      choices[key]?.action ?? action,
    ]);
    const count = (test: (choice: (typeof choices)[string]) => unknown) =>
      Object.values(choices).filter(test).length;
    const besides = Object.entries({
      merge: count(({ into }) => into),
      retire: count(({ tie }) => tie?.type === "SUPERSEDES"),
      close: count(({ tie }) => tie?.type === "ANSWERS"),
    }).flatMap(([verb, n]) => (n ? [`${verb} ${n}`] : []));
    return [verdictInWords(given, "present"), ...besides].join(", ");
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
    const { shown } = this;
    if (shown && this.isReady) {
      for (const { card } of this.claims) this.seen.set(card.key, shown.version);
    }
    this.verdicts.ariaBusy = String(!shown || !this.canDecide);
  }
}

const canFinish = (step: Step) => !!step.cards.gone && claimsOf(step).some((c) => c.is_task);
