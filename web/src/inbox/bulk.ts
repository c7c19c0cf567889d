/** One verdict on the selected steps, or else on all that match. It is always confirmed. */

import { button, counted, fill, h } from "../dom";
import { type Action, keysOf, type Sort, sortsOf } from "./data";
import { byId, keyed } from "./elements";
import type { InboxState } from "./state";
import { amount, verdictInWords } from "./words";

type Wordings = Partial<Record<Sort, (count: number) => string>>;

const gone = (n: number) => `${counted(n, "claim")} that you accepted and the notes no longer say`;

const isDeparted = (sort: Sort) => sort.startsWith("departed");

const ACCEPTS: Wordings = {
  claim: () => "Each claim brings its links, and the names at their ends.",
  note: () => "The notes are from agents and imports, and were checked against nothing.",
  gone: (n) => `Keeps ${gone(n)}. The old words stay current, beside any new wording.`,
};
const REJECTS: Wordings = {
  claim: () => "The links of a rejected claim go with it.",
  note: () => "The notes are from agents and imports, and are retracted.",
  gone: (n) => `Drops ${gone(n)}. A claim that has no other evidence is retracted.`,
};
const LEFT_OUT: Wordings = {
  warned: (n) => `Left out: ${counted(n, "claim")} that must be read first.`,
  departed: (n) => `Left out: ${counted(n, "claim")} whose words have left the notes.`,
  departed_markup: (n) => `Left out: ${amount(Array(n).fill("markup"))} no longer in the notes.`,
  proposal: (n) => `Left out: ${counted(n, "proposal")} from agents, to be read first.`,
  gone: (n) => `Left out: ${gone(n)}. The old words stay current until you drop them.`,
};

export class Bulk {
  private readonly dialog = byId<HTMLDialogElement>("confirm");
  private readonly count = h("p");
  private readonly buttons = [
    keyed("Accept", "A", () => this.ask("accept")),
    keyed("Reject", "R", () => this.ask("reject")),
  ];

  constructor(
    private readonly state: InboxState,
    private readonly seen: Map<string, number>,
  ) {
    fill(byId("bulk"), this.count, ...this.buttons);
  }

  draw(): void {
    const { steps, selected, listing, filters } = this.state;
    const covered = steps.filter(({ key }) => !selected.size || selected.has(key));
    const isAll = !selected.size && !Object.values(filters).some(Boolean);
    const what = isAll ? listing?.in_words : amount([...sortsOf(covered).values()]);
    const match = covered.length === 1 ? " matches" : " match";
    const how = selected.size ? " selected" : isAll ? "" : match;
    fill(this.count, h("b", {}, counted(covered.length, "step") + how), h("span", {}, what));
    ["Accept", "Reject"].forEach((verb, n) => {
      const text = this.buttons[n]?.firstChild;
      if (text) text.textContent = `${verb} ${selected.size ? "these" : "all"} `;
    });
  }

  ask(action: Action): void {
    const { state, dialog, seen } = this;
    const { listing, selected, filters, choices } = state;
    const steps = state.steps.filter(({ key }) => !selected.size || selected.has(key));
    if (!listing || !steps.length || state.jumps) return;
    const all = [...sortsOf(steps)];
    const isOnlyDeparted = all.every(([, sort]) => isDeparted(sort));
    const isCovered = ([key, sort]: [string, Sort]) => {
      if (sort === "gone") return selected.size > 0 || filters.kind === "gone";
      if (action === "reject") return !isDeparted(sort) || selected.size > 0 || isOnlyDeparted;
      return !(sort in LEFT_OUT) || (selected.size > 0 && seen.has(key) && choices.isOn(key));
    };
    const taken = all.filter(isCovered);
    // Fixed now: what arrives while the question is open is not covered.
    const shown = Object.fromEntries(taken.map(([key]) => [key, seen.get(key) ?? listing.version]));
    const own = action === "accept" ? choices.among(Object.keys(shown)) : {};
    const given = taken.map(([key, sort]): [Sort, Action] => [sort, own[key]?.action ?? action]);
    const unseen = steps.filter((step) => !keysOf(step).some((key) => seen.has(key))).length;
    const leftOut = sentences(
      all.filter((each) => !isCovered(each)),
      LEFT_OUT,
    );
    const confirm = () => {
      dialog.close();
      state.decide({ shown, action, choices: own }, steps, leftOut.join(" "));
    };
    const active = Object.entries(filters).filter(([, value]) => value);
    const named = active.map(([name, value]) => `${name} “${value}”`).join(", ");
    const lines = [
      ...sentences(taken, action === "accept" ? ACCEPTS : REJECTS),
      unseen && `You have not opened ${counted(unseen, "step")} of these.`,
      ...leftOut,
      taken.length && "You can undo this.",
    ];
    const scope = selected.size ? "the selection" : named ? `all with ${named}` : "all that wait";
    const question = `${action === "accept" ? "Accept" : "Reject"} ${scope}?`;
    const cancel = button("Cancel", () => dialog.close());
    fill(
      dialog,
      h("h2", {}, taken.length ? question : "These need reading first"),
      ...lines.map((line) => !!line && h("p", {}, String(line))),
      h(
        "footer",
        {},
        cancel,
        taken.length > 0 && keyed(verdictInWords(given, "present"), "y", confirm, action),
      ),
    );
    dialog.onkeydown = ({ key, repeat }) => {
      if (key === "y" && !repeat && taken.length) confirm();
    };
    dialog.showModal();
    cancel.focus();
  }
}

/** One for each sort that is there. */
function sentences(cards: [string, Sort][], wordings: Wordings): string[] {
  return Object.entries(wordings).flatMap(([sort, wording]) => {
    const count = cards.filter(([, each]) => each === sort).length;
    return count ? [wording(count)] : [];
  });
}
