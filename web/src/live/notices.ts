/** What is said over the canvas: whether it is current and whole, and how an edit went. */

import { button, type Child, cut, fill, h } from "../dom";
import type { LivePage } from "./parts";

const LINGER = 12_000;

export class Notices {
  private readonly banner = h("div", { className: "banner", role: "status" });
  private readonly empty = h("div", { className: "empty", hidden: true });
  private readonly toaster = h("div", { className: "toaster", role: "status" });
  private readonly pulse = button("", () => this.live.refresh(), "Refresh");
  readonly elements = [this.banner, this.empty, this.toaster, this.pulse];
  private told = "";

  constructor(private readonly live: LivePage) {}

  /** After each read, with why it failed if it did. */
  tell(fault = ""): void {
    const { live } = this;
    const { omitted, data } = live.picture;
    const { query, types, around } = live.backend.filters();
    const centre = around && (data.nodes[data.focus ?? -1]?.label ?? around);
    const filters = [
      query && `near “${cut(query, 40)}”`,
      centre && `around “${cut(centre, 40)}”`,
      types?.length && `of type ${types.join(", ")}`,
    ].filter(Boolean);
    const part = [
      filters.length > 0 && `Only what is ${filters.join(" and ")}.`,
      omitted > 0 && `${omitted.toLocaleString("en")} more did not fit. Search reaches them.`,
    ].filter(Boolean);
    const state = JSON.stringify([fault, part, !data.nodes.length]);
    if (state === this.told) return;
    this.told = state;

    const all = filters.length > 0 && button("Show all", () => live.narrow(""));
    fill(
      this.banner,
      fault !== "" && h("p", { className: "fault" }, `Not up to date. ${fault}`),
      part.length > 0 && h("p", {}, part.join(" "), all),
    );
    this.pulse.className = fault ? "pulse stale" : "pulse";
    fill(this.pulse, h("span", {}, fault ? "Retry ↻" : "Live ↻"));
    this.pulse.ariaLabel = fault ? "Retry" : "Live: refresh";
    this.empty.hidden = data.nodes.length > 0;
    const add = button("Add the first", () => live.editor.add());
    const about = h("p", { className: "muted" }, "Whatever is remembered will appear by itself.");
    if (filters.length) fill(this.empty, h("h2", {}, "Nothing matches"));
    else fill(this.empty, h("h2", {}, "Nothing here yet"), about, add);
  }

  toast(text: string, action?: Child, tone = ""): void {
    const close = button("×", () => toast.remove(), "Dismiss");
    const plain = text.replace(/`(mykg [^`]+)`/g, "$1");
    // A command that is cut short loses its --space, or names another claim.
    const words = h("span", { dir: "auto" }, plain === text ? cut(text, 260) : plain);
    const toast: HTMLElement = h("div", { className: `toast ${tone}` }, words, action, close);
    const expire = () => {
      if (toast.matches(":hover, :focus-within")) setTimeout(expire, LINGER);
      else toast.remove();
    };
    setTimeout(expire, LINGER);
    fill(this.toaster, toast);
  }
}
