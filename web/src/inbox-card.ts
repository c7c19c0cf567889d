/** One item in full: a verdict covers all of it, so nothing is cut short or folded away. */

import { button, type Child, counted, h, spoken, tag } from "./dom";
import type { Card, QuoteInContext, Row, SuggestedLink } from "./inbox-data";

const WARNINGS: Record<string, string> = {
  negation_cut: "The note may say the opposite",
  unsupported_detail: "A detail is not in the note",
  unrelated: "The quote may not bear this out",
  hedged: "The note is less sure than the claim",
  assistant_said: "These are not your words",
  ambiguous: "The place is uncertain",
  quote_gone: "No longer in the note",
  relayed: "The source came through an agent",
};
const LONG_ADDRESS = /(?<=\]\()https?:\/\/[^\s)]{30,}/g;

export const typeTag = (row: Row | Card, colours: Record<string, string>) =>
  tag(row.type || row.kind, colours[row.type] ?? (row.type ? "var(--muted)" : "var(--warn)"));

export function wording({ label, link }: Row | Card): Child[] {
  if (!link.length) return [label];
  return [h("bdi", {}, link[0]), h("em", {}, ` ${spoken(link[1])} → `), h("bdi", {}, link[2])];
}

export function cardContent(
  card: Card,
  colours: Record<string, string>,
  find: (text: string) => void,
): Child[] {
  const names = [
    ...card.aliases.map((alias) => `also “${alias}”`),
    ...card.tags.map((t) => `#${t}`),
  ];
  const isSure = card.confidence === "high";
  return [
    h(
      "header",
      {},
      typeTag(card, colours),
      !!card.confidence &&
        h("span", { className: `mark ${isSure ? "good" : ""}` }, `${card.confidence} confidence`),
      h("span", { className: "muted" }, origin(card)),
    ),
    h("h2", { dir: "auto", className: card.label.length > 140 ? "long" : "" }, ...wording(card)),
    !!card.body && h("p", { className: "body", dir: "auto" }, card.body),
    names.length > 0 && h("p", { className: "muted" }, names.join(" · ")),
    ...card.warnings.map(({ reason, detail }) =>
      remark("warn", h("b", {}, `${WARNINGS[reason] ?? spoken(reason)}: `), `${detail}.`),
    ),
    ...card.lacks.map((label) =>
      remark(
        "warn",
        h("b", {}, "An end is not accepted yet: "),
        `this link waits for “${label}”. `,
        button("Find it", () => find(label)),
      ),
    ),
    ...[...card.details, ...card.effects].map((effect) => remark("effect", effect)),
    ...card.offers.map((offer) => remark("offer", offered(offer, card))),
    ...card.like.map(({ label }) => remark("like", `Like a claim that you have: “${label}”`)),
    ...card.quotes.map(quote),
  ];
}

function origin({ kind, sources, quotes }: Card): string {
  const from = sources.join(", ") || "an agent or an import";
  return {
    proposal: `Proposed by ${from}. Nothing changes unless you accept.`,
    note: `Written by ${from}, and not checked against your notes.`,
    gone: `No longer in ${from}`,
    candidate: quotes.length > 1 ? counted(quotes.length, "quote") : "",
  }[kind];
}

export const remark = (kind: string, ...content: Child[]) =>
  h("p", { className: `remark ${kind}` }, h("span", {}, ...content));

function offered({ tie, other, other_day, reason }: SuggestedLink, card: Card): string {
  const [does, suffers] =
    tie.type === "ANSWERS" ? ["answer", "be answered by"] : ["reverse", "be reversed by"];
  const verb = tie.src === card.id ? does : suffers;
  return `Seems to ${verb} “${other.label}” (${other_day}). ${reason}`;
}

function quote(cited: QuoteInContext): HTMLElement {
  const { source, page, line, headings, speaker, time, reply } = cited;
  const place = page ? `${source}, page ${page}` : line ? `${source}:${line}` : source;
  const where = [headings.join(" › "), `${speaker} ${time.slice(0, 10)}`.trim()];
  const before = tidy(cited.before).replace(/^\n+/, "");
  return h(
    "figure",
    {},
    h("figcaption", {}, h("b", {}, place), ...where.filter(Boolean).map((s) => h("bdi", {}, s))),
    h(
      "blockquote",
      { dir: "auto" },
      before,
      // Only words that were found in a source are lit up.
      h(cited.is_verified ? "mark" : "q", {}, cited.excerpt),
      tidy(cited.after).trimEnd(),
    ),
    !!reply && h("p", { className: "reply" }, h("b", {}, "You replied: "), reply),
  );
}

const tidy = (surroundings: string) =>
  surroundings.replace(LONG_ADDRESS, "…").replace(/\n\s*\n/g, "\n");
