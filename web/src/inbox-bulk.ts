/** One verdict on the selection, or else on all that match. It is always confirmed. */

import { button, counted, fill, h } from "./dom";
import type { Desk } from "./inbox-desk";
import { byId, keyed } from "./inbox-table";

export class Bulk {
  private readonly dialog = byId<HTMLDialogElement>("confirm");
  private readonly count = h("b");
  private readonly buttons = [
    keyed("Accept", "A", () => this.ask(true)),
    keyed("Reject", "R", () => this.ask(false)),
  ];

  constructor(
    private readonly desk: Desk,
    private readonly seen: Map<string, number>,
  ) {
    fill(byId("bulk"), this.count, ...this.buttons);
  }

  draw(): void {
    const { keys, selected, listing } = this.desk;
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
    const { desk, dialog, seen } = this;
    const { listing, selected } = desk;
    const keys = desk.keys.filter((key) => !selected.size || selected.has(key));
    if (!listing || !keys.length || desk.jumps) return;
    const unwarned = new Set(listing.unwarned);
    const isSafe = (key: string) => unwarned.has(key) || (selected.has(key) && seen.has(key));
    const taken = accept ? keys.filter(isSafe) : keys;
    // Fixed now: what arrives while the question is open is not covered.
    const shown = Object.fromEntries(taken.map((key) => [key, seen.get(key) ?? listing.version]));
    const spared = keys.length - taken.length;
    const unseen = taken.filter((key) => !seen.has(key)).length;
    const verb = accept ? "Accept" : "Reject";
    const leftOut = spared ? `Left out ${counted(spared, "item")} to be read first.` : "";
    const yes = button(`${verb} ${counted(taken.length, "item")}`, () => {
      dialog.close();
      desk.decide({ shown, accept }, undefined, leftOut);
    });
    const lines = [
      unseen && `You have not opened ${unseen.toLocaleString("en")} of them.`,
      spared &&
        `This leaves out ${counted(spared, "item")}: an agent’s proposal, or what has a warning, is never accepted unread.`,
      taken.length &&
        (accept
          ? "A link goes on waiting unless both its ends are accepted."
          : "The links of a rejected claim go with it. You can undo this."),
    ];
    const scope = selected.size ? "the selection" : "all that match";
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
