/** One verdict on the selection, or else on all that match. It is always confirmed. */

import { button, counted, fill, h } from "./dom";
import type { Kind, Listing } from "./inbox-data";
import { byId, keyed } from "./inbox-pane";
import type { InboxState } from "./inbox-state";

/** A departed candidate was never accepted. A gone claim was. */
type Sort = Kind | "departed";
type Wordings = Partial<Record<Sort, (count: number) => string>>;

const departed = (n: number) => `${counted(n, "candidate")} whose words have left the notes`;
const gone = (n: number) => `${counted(n, "item")} that you accepted and the notes no longer say`;
const notes = (n: number) => `${counted(n, "unreviewed note")} from agents and imports`;

const ACCEPTS: Wordings = {
  candidate: (n) =>
    `Accepts ${counted(n, "candidate")}. A link goes on waiting unless both its ends are accepted.`,
  departed: (n) => `Accepts ${departed(n)}.`,
  note: (n) => `Accepts ${notes(n)}.`,
  proposal: (n) => `Carries out ${counted(n, "proposal")} from agents.`,
  gone: (n) => `Keeps ${gone(n)}. The old words stay current, beside any new wording.`,
};
const REJECTS: Wordings = {
  candidate: (n) => `Rejects ${counted(n, "candidate")}. The links of a rejected claim go with it.`,
  departed: (n) => `Rejects ${departed(n)}.`,
  note: (n) => `Retracts ${notes(n)}.`,
  proposal: (n) => `Declines ${counted(n, "proposal")} from agents.`,
  gone: (n) => `Drops ${gone(n)}. A claim that has no other evidence is retracted.`,
};
const LEFT_OUT: Wordings = {
  candidate: (n) => `Left out: ${counted(n, "candidate")} that must be read first.`,
  departed: (n) => `Left out: ${departed(n)}.`,
  proposal: (n) => `Left out: ${counted(n, "proposal")} from agents, to be read first.`,
  gone: (n) =>
    `Left out: ${gone(n)}. The old words stay current, beside any new wording, until you reject what is marked “gone”.`,
};

export class Bulk {
  private readonly dialog = byId<HTMLDialogElement>("confirm");
  private readonly count = h("b");
  private readonly buttons = [
    keyed("Accept", "A", () => this.ask(true)),
    keyed("Reject", "R", () => this.ask(false)),
  ];

  constructor(
    private readonly state: InboxState,
    private readonly seen: Map<string, number>,
  ) {
    fill(byId("bulk"), this.count, ...this.buttons);
  }

  draw(): void {
    const { keys, selected, listing } = this.state;
    const [some, all] = [keys.length, listing?.waiting ?? 0].map((n) => n.toLocaleString("en"));
    const isAll = listing?.keys.length === listing?.waiting;
    const waiting = isAll ? `${some} waiting` : `${some} of ${all}`;
    this.count.textContent = selected.size ? `${selected.size} selected` : waiting;
    ["Accept", "Reject"].forEach((verb, n) => {
      const text = this.buttons[n]?.firstChild;
      if (text) text.textContent = `${verb} ${selected.size ? "selected" : "all"} `;
    });
  }

  ask(accept: boolean): void {
    const { state, dialog, seen } = this;
    const { listing, selected, filters } = state;
    const keys = state.keys.filter((key) => !selected.size || selected.has(key));
    if (!listing || !keys.length || state.jumps) return;
    const sortOf = sorter(listing);
    const unwarned = new Set(listing.unwarned);
    const isOnlyDeparted = keys.every((key) => sortOf(key) === "departed");
    const isCovered = (key: string) => {
      const sort = sortOf(key);
      if (sort === "gone") return selected.has(key) || filters.kind === "gone";
      if (accept) return unwarned.has(key) || (selected.has(key) && seen.has(key));
      return sort !== "departed" || selected.has(key) || isOnlyDeparted;
    };
    const taken = keys.filter(isCovered);
    const spared = keys.filter((key) => !isCovered(key));
    // Fixed now: what arrives while the question is open is not covered.
    const shown = Object.fromEntries(taken.map((key) => [key, seen.get(key) ?? listing.version]));
    const unseen = taken.filter((key) => !seen.has(key)).length;
    const verb = accept ? "Accept" : "Reject";
    const leftOut = sentences(spared.map(sortOf), LEFT_OUT);
    const yes = button(`${verb} ${counted(taken.length, "item")}`, () => {
      dialog.close();
      state.decide({ shown, accept }, undefined, leftOut.join(" "));
    });
    const active = Object.entries(filters).filter(([, value]) => value);
    const named = active.map(([name, value]) => `${name} “${value}”`).join(", ");
    const lines = [
      ...sentences(taken.map(sortOf), accept ? ACCEPTS : REJECTS),
      unseen && `You have not opened ${unseen.toLocaleString("en")} of them.`,
      ...leftOut,
      taken.length && "You can undo this.",
    ];
    const scope = selected.size ? "the selection" : named ? `all with ${named}` : "all that wait";
    fill(
      dialog,
      h("h2", {}, taken.length ? `${verb} ${scope}?` : "These need reading first"),
      ...lines.map((line) => !!line && h("p", {}, String(line))),
      h(
        "div",
        {},
        taken.length > 0 && Object.assign(yes, { className: verb.toLowerCase() }),
        button("Cancel", () => dialog.close()),
      ),
    );
    dialog.showModal();
  }
}

function sorter({ departed, kinds }: Listing): (key: string) => Sort {
  const lost = new Set(departed);
  return (key) => (lost.has(key) ? "departed" : (kinds[key] ?? "candidate"));
}

/** One for each sort that is there. */
function sentences(sorts: Sort[], wordings: Wordings): string[] {
  return Object.entries(wordings).flatMap(([sort, wording]) => {
    const count = sorts.filter((each) => each === sort).length;
    return count ? [wording(count)] : [];
  });
}
