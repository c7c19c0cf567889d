/** The list of steps. */

import { button, fill, h, mark } from "../dom";
import { keysOf, type Row } from "./data";
import { byId } from "./elements";
import type { InboxState } from "./state";

const MARKS = {
  warned: "warning",
  departed: "warning",
  departed_markup: "warning",
  gone: "gone",
  note: "agent",
  proposal: "proposal",
};
const OLD = "Older matters. They can wait for good: context finds their text anyway.";

export class List {
  private readonly element = byId("rows");
  private made = new Map<string, HTMLElement>();
  private order = "";
  private at = "";

  constructor(private readonly state: InboxState) {}

  draw(): void {
    const { state } = this;
    const { rows } = state;
    const left = state.steps.length - rows.length;
    const firstOld = rows.find((row) => row.is_old);
    const names = rows.map((row) => JSON.stringify([row, row === firstOld]));
    const order = `${names}${left}`;
    if (order !== this.order) {
      const { made } = this;
      const named = rows.map((row, n) => [names[n] ?? "", row] as const);
      this.made = new Map(
        named.map(([name, row]) => [name, made.get(name) ?? this.row(row, row === firstOld)]),
      );
      const more = left > 0 && button(`${left.toLocaleString("en")} more`, () => state.showMore());
      const { scrollTop } = this.element;
      fill(this.element, h("div", { role: "list" }, ...this.made.values()), more);
      this.element.scrollTop = scrollTop;
      this.order = order;
    }
    for (const element of this.made.values()) {
      const { key = "" } = element.dataset;
      element.ariaCurrent = String(key === state.current);
      for (const box of element.querySelectorAll("input")) box.checked = state.selected.has(key);
      if (key === state.current && key !== this.at) {
        element.scrollIntoView({ block: "nearest" });
        this.at = key;
      }
    }
  }

  private row(row: Row, isFirstOld: boolean): HTMLElement {
    const { state } = this;
    const [, marked] = Object.entries(MARKS).find(([sort]) => sort in row.cards) ?? [];
    const size = keysOf(row).length.toLocaleString("en");
    const select = ({ shiftKey }: MouseEvent) => state.select(row.key, shiftKey);
    const onclick = (event: MouseEvent) => (event.shiftKey ? select(event) : state.go(row.key));
    const ariaLabel = `Select ${row.title}`;
    const element = h(
      "div",
      { role: "listitem" },
      isFirstOld && h("p", {}, OLD),
      h("input", { type: "checkbox", ariaLabel, tabIndex: -1, onclick: select }),
      h(
        "button",
        { type: "button", tabIndex: -1, onclick },
        h("span", { className: "words" }, h("bdi", {}, row.title), h("bdi", {}, row.sample)),
        !!marked && mark(marked, marked === "agent" ? "" : "warn"),
        h("span", { className: "size" }, h("b", {}, size), row.day),
      ),
    );
    element.dataset.key = row.key;
    return element;
  }
}
