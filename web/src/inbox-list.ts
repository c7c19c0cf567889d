/** The list beside the card. */

import { button, fill, h } from "./dom";
import { typeTag, wording } from "./inbox-card";
import type { Row } from "./inbox-data";
import { byId } from "./inbox-pane";
import type { InboxState } from "./inbox-state";

const MARKS = { note: "agent", gone: "gone", proposal: "", candidate: "" };

export class List {
  private readonly element = byId("rows");
  private made = new Map<string, HTMLElement>();
  private order = "";
  private at = "";

  constructor(private readonly state: InboxState) {}

  draw(): void {
    const { state } = this;
    const { rows } = state;
    const left = state.keys.length - rows.length;
    const names = rows.map((row) => JSON.stringify(row));
    const order = `${names}${left}`;
    if (order !== this.order) {
      const { made } = this;
      const named = rows.map((row, n) => [names[n] ?? "", row] as const);
      this.made = new Map(named.map(([name, row]) => [name, made.get(name) ?? this.row(row)]));
      const more = left > 0 && button(`${left.toLocaleString("en")} more`, () => state.showMore());
      const { scrollTop } = this.element;
      fill(this.element, ...this.made.values(), more);
      this.element.scrollTop = scrollTop;
      this.order = order;
    }
    for (const element of this.made.values()) {
      const { key = "" } = element.dataset;
      element.ariaCurrent = String(key === state.current);
      (element.firstChild as HTMLInputElement).checked = state.selected.has(key);
      if (key === state.current && key !== this.at) {
        element.scrollIntoView({ block: "nearest" });
        this.at = key;
      }
    }
  }

  private row(row: Row): HTMLElement {
    const { state } = this;
    const mark = row.warned ? "warning" : MARKS[row.kind];
    const onchange = () => state.select(row.key);
    const element = h(
      "div",
      { role: "listitem" },
      h("input", { type: "checkbox", ariaLabel: `Select ${row.label}`, tabIndex: -1, onchange }),
      h(
        "button",
        { type: "button", tabIndex: -1, onclick: () => state.go(row.key) },
        typeTag(row, state.listing?.colours ?? {}),
        h("span", { className: "words" }, ...wording(row)),
        !!mark && h("span", { className: row.warned ? "mark warn" : "mark" }, mark),
      ),
    );
    element.dataset.key = row.key;
    return element;
  }
}
