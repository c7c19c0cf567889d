/** What the owner has switched off, edited or tied in a step. It is sent with the step's verdict. */

import {
  type Action,
  type Card,
  type Choice,
  claimsOf,
  keysOf,
  type Step,
  type SuggestedLink,
  type Verdict,
} from "./data";

// The tab keeps them under this name, so that a reload loses no typing.
const STORED = `choices ${document.body.dataset.space}`;

interface Draft extends Choice {
  /** The card as the server says that the edit makes it. */
  edited?: Card;
}

export class Choices {
  private readonly drafts: Record<string, Draft> = JSON.parse(
    sessionStorage.getItem(STORED) ?? "{}",
  );

  of(key: string): Draft {
    return this.drafts[key] ?? {};
  }

  set(key: string, draft: Draft): void {
    this.drafts[key] = { ...this.of(key), ...draft };
    this.save();
  }

  forget(keys: string[]): void {
    for (const key of keys) delete this.drafts[key];
    this.save();
  }

  /** Words that have left their note start switched off. */
  isOn(key: string): boolean {
    return (this.of(key).action ?? (key.endsWith("-gone") ? "reject" : "accept")) === "accept";
  }

  /** A link to another claim of the step needs that one to be accepted as it is. */
  canTie(step: Step, { other }: SuggestedLink): boolean {
    const key = claimsOf(step).find(({ card }) => card.id === other.id)?.card.key;
    return !key || (this.isOn(key) && !this.of(key).into);
  }

  /** What was chosen for these cards, as a verdict gives it. */
  among(keys: string[]): Record<string, Choice> {
    const chosen = keys.flatMap((key): [string, Choice][] => {
      const { action, tie, edit, into } = this.of(key);
      if ((keys.length > 1 || action) && !this.isOn(key)) return [[key, { action: "reject" }]];
      if (into) return [[key, { into }]];
      return tie || edit ? [[key, { tie, edit }]] : [];
    });
    return Object.fromEntries(chosen);
  }

  /** Only accepting heeds the choices, and only those that the step still offers. */
  verdict(step: Step, action: Action): Verdict {
    const keys = keysOf(step);
    const choices = action === "accept" ? this.among(keys) : {};
    for (const { card } of claimsOf(step)) {
      const choice = choices[card.key] ?? {};
      const offer = card.offers.find(({ tie }) => isSame(tie, choice.tie));
      if (!offer || !this.canTie(step, offer)) choice.tie = undefined;
      if (!card.like.some(({ id }) => id === choice.into)) choice.into = undefined;
    }
    return { shown: Object.fromEntries(keys.map((key) => [key, step.version])), action, choices };
  }

  private save(): void {
    sessionStorage.setItem(STORED, JSON.stringify(this.drafts));
  }
}

export const isSame = (one: unknown, other: unknown) =>
  JSON.stringify(one) === JSON.stringify(other);
