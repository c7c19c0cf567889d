/** A step: its history, and each claim under the words that it quotes. */

import { button, type Child, h, mark, spoken } from "../dom";
import { noteAddress } from "../notes";
import { type Choices, isSame } from "./choices";
import {
  type Card,
  type Claim,
  claimsOf,
  type Item,
  keysOf,
  type Mention,
  type QuoteInContext,
  type Step,
  type SuggestedLink,
} from "./data";
import { remark, typeTag } from "./elements";

const WARNINGS: Record<string, string> = {
  negation_cut: "The note may say the opposite",
  unsupported_detail: "A detail is not in the note",
  unrelated: "The quote may not bear this out",
  hedged: "The note is less sure than the claim",
  assistant_said: "These are not your words",
  pasted: "You pasted these words",
  ambiguous: "The place is uncertain",
  quote_gone: "No longer in the note",
  relayed: "The source came through an agent",
};
const LONG_ADDRESS = /(?<=\]\()https?:\/\/[^\s)]{30,}/g;
const MOST_NUMBERED = 9;
const MOST_NOTES = 3;

export interface StepActions {
  redraw(): void;
  edit(claim: Claim): void;
  find(text: string): void;
  showMore(): void;
}

export class StepView {
  private readonly claims: Claim[];
  private readonly size: number;

  constructor(
    private readonly step: Step,
    private readonly choices: Choices,
    private readonly colours: Record<string, string>,
    private readonly actions: StepActions,
  ) {
    this.claims = claimsOf(step);
    this.size = keysOf(step).length;
  }

  content(): Child[] {
    const { step, claims, size } = this;
    const [first] = claims;
    if (first && first.card.kind !== "candidate") return this.inGraph(first.card);
    const unseen = size - claims.length;
    const more = claims.length ? `${unseen.toLocaleString("en")} more` : "Look inside";
    return [
      h("h2", { dir: "auto" }, step.title),
      !!step.facts && h("p", { className: "muted" }, step.facts),
      step.summary.length > 0 && h("ul", {}, ...step.summary.map((line) => h("li", {}, line))),
      ...step.history.map((mention) => mentioned(mention)),
      ...step.items.map((item) => this.item(item)),
      unseen > 0 && Object.assign(button(more, this.actions.showMore), { id: "inside" }),
    ];
  }

  /** What an agent wrote, or what a note has lost. A verdict covers all of it, so nothing is cut. */
  private inGraph(card: Card): Child[] {
    const from = card.sources.join(", ") || "an agent or an import";
    const origin = {
      proposal: `Proposed by ${from}. Nothing changes unless you accept.`,
      note: `Written by ${from}, and not checked against your notes.`,
      gone: `You accepted this, and it is no longer in ${from}.`,
      candidate: "",
    }[card.kind];
    return [
      h(
        "header",
        {},
        typeTag(card.type || card.kind, this.colours),
        h("span", { className: "muted" }, origin),
      ),
      h("h2", { dir: "auto", className: card.label.length > 140 ? "long" : "" }, card.label),
      ...particulars(card),
      ...card.quotes.map((cited) => h("figure", {}, caption(cited), passage(cited))),
      h("div", { className: "must-read" }),
    ];
  }

  private item({ day, subject, claims, later }: Item): HTMLElement {
    const cited = claims[0]?.card.quotes[0];
    const named = subject === this.step.title ? "" : subject;
    const parts = claims.flatMap((claim, n) => {
      const { quotes, effects } = claim.card;
      const [quote] = quotes;
      if (!quote || this.step.summary.length) return [this.claim(claim)];
      // No note states a derived link: all of its quotes are the ground for it.
      if (effects.includes("No note states this link")) {
        return [this.claim(claim), ...quotes.flatMap((each) => [caption(each), passage(each)])];
      }
      const [line = "", ...below] = quote.after.split("\n");
      const rest = tidy((claims[n + 1] ? below : ownLines(quote, below)).join("\n"));
      const after = !!rest.trim() && h("blockquote", { dir: "auto" }, rest.trimEnd());
      return [passage({ ...quote, after: line }), this.claim(claim), after];
    });
    return h(
      "figure",
      {},
      cited && !this.step.summary.length && caption(cited, day, named),
      ...parts,
      !!later && mentioned(later, "Later: "),
    );
  }

  private claim(claim: Claim): HTMLElement {
    const { choices, actions } = this;
    const { key, like, offers } = claim.card;
    const { edited, into } = choices.of(key);
    const card = edited ?? claim.card;
    const hasSwitch = this.size > 1 || choices.of(key).action === "reject";
    const isOn = !hasSwitch || choices.isOn(key);
    const number = this.claims.indexOf(claim) + 1;
    const notes = this.step.summary.length ? card.sources : card.sources.slice(1);
    const others = notes.length > MOST_NOTES ? ` and ${notes.length - MOST_NOTES} more` : "";
    const small = [
      claim.links.length > 0 && `With it: ${claim.links.join("; ")}`,
      notes.length > 0 &&
        `${notes === card.sources ? "In" : "Also in"} ${notes.slice(0, MOST_NOTES).join(", ")}${others}`,
    ].filter(Boolean);
    const onchange = () => this.choose(key, { action: isOn ? "reject" : "accept" });
    const element = h(
      "div",
      { className: `claim ${isOn ? "" : "off"} ${card.warnings.length ? "must-read" : ""}` },
      h(
        "label",
        {},
        hasSwitch && h("input", { type: "checkbox", id: `on-${key}`, checked: isOn, onchange }),
        hasSwitch && number <= MOST_NUMBERED && h("kbd", { ariaHidden: "true" }, `${number}`),
        h(
          "span",
          {},
          typeTag(card.type, this.colours),
          h("b", { dir: "auto" }, ...wording(card)),
          !!edited && mark("edited", "good"),
          card.confidence !== "high" && mark(`${card.confidence} confidence`),
        ),
      ),
      !!claim.fields &&
        Object.assign(
          button("Edit", () => actions.edit(claim), `Edit “${card.label}”`),
          { id: `edit-${key}`, className: "edit" },
        ),
      ...particulars(card),
      small.length > 0 && h("p", { className: "small" }, small.join(" · ")),
      ...this.lacking(card),
      ...(isOn ? offers : []).map((offer, n) => this.offer(claim.card, offer, n)),
      ...(isOn ? like : []).map(({ id, label }, n) =>
        question(
          `like-${n}-${key}`,
          "like",
          `Merge into “${label}”, which you have`,
          into === id,
          () => this.choose(key, { into: into === id ? undefined : id, tie: undefined }),
        ),
      ),
    );
    element.dataset.key = key;
    return element;
  }

  /** The ends of a link that are neither accepted nor in this step. */
  private lacking(card: Card): Child[] {
    const here = this.claims.map((claim) => claim.card.label);
    return card.lacks
      .filter((label) => !here.includes(label) && !this.step.summary.length)
      .map((label) =>
        remark(
          "warn",
          `This link waits until “${label}” is accepted. `,
          button("Find it", () => this.actions.find(label)),
        ),
      );
  }

  private offer(card: Card, offer: SuggestedLink, n: number): Child {
    if (!this.choices.canTie(this.step, offer)) return false;
    const { tie, other, other_day, reason } = offer;
    const [does, suffers, effect] =
      tie.type === "ANSWERS"
        ? ["answer", "be answered by", "Close the question."]
        : ["replace", "be replaced by", "Retire the older."];
    const verb = tie.src === card.id ? does : suffers;
    const text = `Seems to ${verb} “${other.label}” (${other_day}). ${reason} ${effect}`;
    const isChosen = isSame(this.choices.of(card.key).tie, tie);
    return question(`tie-${n}-${card.key}`, "offer", text, isChosen, () =>
      this.choose(card.key, { tie: isChosen ? undefined : tie, into: undefined }),
    );
  }

  private choose(...choice: Parameters<Choices["set"]>): void {
    this.choices.set(...choice);
    this.actions.redraw();
  }
}

const question = (id: string, kind: string, text: string, checked: boolean, onchange: () => void) =>
  h(
    "label",
    { className: `remark ${kind}` },
    h("input", { type: "checkbox", id, checked, onchange }),
    h("span", {}, text),
  );

function wording({ label, link }: Card): Child[] {
  if (!link.length) return [label];
  return [h("bdi", {}, link[0]), h("em", {}, ` ${spoken(link[1])} → `), h("bdi", {}, link[2])];
}

function particulars(card: Card): Child[] {
  const names = [...card.aliases.map((a) => `also “${a}”`), ...card.tags.map((t) => `#${t}`)];
  return [
    !!card.body && h("p", { className: "body", dir: "auto" }, card.body),
    [...card.details, ...names].length > 0 &&
      h("p", { className: "details" }, [...card.details, ...names].join(" · ")),
    ...card.warnings.map(({ reason, detail }) =>
      remark("warn", h("b", {}, `${WARNINGS[reason] ?? spoken(reason)}: `), `${detail}.`),
    ),
    ...card.effects.map((effect) => remark("effect", effect)),
    ...card.quotes
      .filter((cited) => cited.reply)
      .map(({ reply }) => h("p", { className: "reply" }, h("b", {}, "You replied: "), reply)),
  ];
}

const mentioned = ({ day, text }: Mention, opening = "") =>
  h("p", { className: "mention" }, h("time", {}, opening + day), h("bdi", {}, tidy(text)));

const place = ({ source, page, line }: QuoteInContext) =>
  page ? `${source}, page ${page}` : line ? `${source}:${line}` : source;

function caption(cited: QuoteInContext, day = "", subject?: string): HTMLElement {
  const date = day || cited.date;
  const when = cited.time.slice(0, 10) || (cited.source.includes(date) ? "" : date);
  const where = [subject ?? cited.headings.join(" › "), `${cited.speaker} ${when}`.trim()];
  // In a tab of its own, since this page holds the step's choices until the verdict.
  const link = { href: noteAddress(cited.source, cited.line, cited.excerpt), target: "_blank" };
  return h(
    "figcaption",
    {},
    h("b", {}, cited.is_verified ? h("a", link, place(cited)) : place(cited)),
    ...where.filter(Boolean).map((text) => h("bdi", {}, text)),
  );
}

const passage = (cited: QuoteInContext) =>
  h(
    "blockquote",
    { dir: "auto" },
    tidy(cited.before),
    // Only words that were found in a source are lit up.
    h(cited.is_verified ? "mark" : "q", {}, cited.excerpt),
    cited.after.replace(LONG_ADDRESS, "…").trimEnd(),
  );

const tidy = (surroundings: string) =>
  surroundings
    .replace(LONG_ADDRESS, "…")
    .replace(/\n\s*\n/g, "\n")
    .replace(/^\n+/, "");

/** Of the lines below a quote, those before the next heading or the next point further out. */
function ownLines({ before }: QuoteInContext, below: string[]): string[] {
  const indent = (line = "") => line.length - line.trimStart().length;
  const own = indent(before.split("\n").at(-1));
  const end = below.findIndex((line) => /^#+ /.test(line) || (!!line.trim() && indent(line) < own));
  return end < 0 ? below : below.slice(0, end);
}
