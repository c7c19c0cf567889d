/** The list beside the card. */

import { button, fill, h } from "./dom";
import { typeTag, wording } from "./inbox-card";
import type { Row } from "./inbox-data";
import type { Desk } from "./inbox-desk";
import { byId } from "./inbox-table";

const MARKS = { note: "agent", gone: "gone", proposal: "", candidate: "" };

export class List {
  private readonly element = byId("rows");
  private made = new Map<string, HTMLElement>();
  private order = "";
  private at = "";

  constructor(private readonly desk: Desk) {}

  draw(): void {
    const { desk } = this;
    const { rows } = desk;
    const left = desk.keys.length - rows.length;
    const names = rows.map((row) => JSON.stringify(row));
    const order = `${names}${left}`;
    if (order !== this.order) {
      const { made } = this;
      const named = rows.map((row, n) => [names[n] ?? "", row] as const);
      this.made = new Map(named.map(([name, row]) => [name, made.get(name) ?? this.row(row)]));
      const more = left > 0 && button(`${left.toLocaleString("en")} more`, () => desk.showMore());
      const { scrollTop } = this.element;
      fill(this.element, ...this.made.values(), more);
      this.element.scrollTop = scrollTop;
      this.order = order;
    }
    for (const element of this.made.values()) {
      const { key = "" } = element.dataset;
      element.ariaCurrent = String(key === desk.current);
      (element.firstChild as HTMLInputElement).checked = desk.selected.has(key);
      if (key === desk.current && key !== this.at) {
        element.scrollIntoView({ block: "nearest" });
        this.at = key;
      }
    }
  }

  private row(row: Row): HTMLElement {
    const { desk } = this;
    const mark = row.warned ? "warning" : MARKS[row.kind];
    const onchange = () => desk.select(row.key);
    const element = h(
      "div",
      { role: "listitem" },
      h("input", { type: "checkbox", ariaLabel: `Select ${row.label}`, tabIndex: -1, onchange }),
      h(
        "button",
        { type: "button", tabIndex: -1, onclick: () => desk.go(row.key) },
        typeTag(row, desk.listing?.colours ?? {}),
        h("span", { className: "words" }, ...wording(row)),
        !!mark && h("span", { className: row.warned ? "mark warn" : "mark" }, mark),
      ),
    );
    element.dataset.key = row.key;
    return element;
  }
}
