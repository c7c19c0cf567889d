/** The filters, each value with how many items it would leave. */

import { cut, fill, h } from "../dom";
import { FACETS, type Facet } from "./data";
import { byId } from "./elements";
import type { InboxState } from "./state";

const KINDS: Record<string, string> = {
  proposal: "Agents’ proposals",
  candidate: "Quoted from notes",
  note: "Written by agents or imports",
  gone: "Gone from their notes",
};
const MOST_CHOICES = 500;

export class FilterBar {
  readonly search = h("input", {
    type: "search",
    placeholder: "Words or file  /",
    ariaLabel: "Search",
  });
  private readonly menus = FACETS.map((facet) => ({ facet, menu: h("select"), drawn: "" }));

  constructor(private readonly state: InboxState) {
    this.search.oninput = () => state.filter({ ...state.filters, text: this.search.value });
    for (const { facet, menu } of this.menus) {
      menu.ariaLabel = `Filter by ${facet}`;
      // A menu has the keys while it has the focus, so a choice by pointer gives them back.
      let isByKey = false;
      menu.onkeydown = () => {
        isByKey = true;
      };
      // An open menu keeps the keydown of the Enter that chooses.
      menu.onkeyup = ({ key }) => {
        if (key === "Enter") byId("card").focus();
      };
      menu.onpointerdown = () => {
        isByKey = false;
      };
      menu.onchange = () => {
        state.filter({ ...state.filters, [facet]: menu.value });
        if (!isByKey) menu.blur();
      };
    }
    fill(byId("filters"), this.search, ...this.menus.map(({ menu }) => menu));
  }

  draw(): void {
    const { filters } = this.state;
    if (this.search.value !== (filters.text ?? "")) this.search.value = filters.text ?? "";
    for (const each of this.menus) {
      const chosen = filters[each.facet] ?? "";
      const choices = this.choices(each.facet, chosen);
      // Filling a menu that is open would move it under the pointer.
      const drawn = JSON.stringify([chosen, choices]);
      if (drawn === each.drawn) continue;
      each.drawn = drawn;
      fill(each.menu, ...choices.map(([value, text]) => h("option", { value }, text)));
      each.menu.value = chosen;
      each.menu.classList.toggle("set", !!chosen);
    }
  }

  private choices(facet: Facet, chosen: string): [string, string][] {
    const all = Object.entries(this.state.listing?.facets[facet] ?? {});
    const counts = new Map(all.slice(0, MOST_CHOICES));
    if (chosen) counts.set(chosen, all.find(([value]) => value === chosen)?.[1] ?? 0);
    const named = [...counts].map(([value, count]): [string, string] => {
      const name = (facet === "kind" && KINDS[value]) || cut(value, 60);
      return [value, `${name} (${count.toLocaleString("en")})`];
    });
    return [["", `Any ${facet}`], ...named];
  }
}
