/** The inbox page: its parts, and its keys. */

import { ApiError } from "../api";
import { button, counted, fill, h } from "../dom";
import { restoreTheme } from "../theme";
import { Bulk } from "./bulk";
import { claimsOf } from "./data";
import { byId } from "./elements";
import { FilterBar } from "./filters";
import { List } from "./list";
import { StepPane } from "./pane";
import { Past } from "./past";
import { InboxState } from "./state";

const POLL = 1500;

restoreTheme();

const state: InboxState = new InboxState({ draw, say, trouble, surprise: () => pane.surprise() });
const pane = new StepPane(state, say);
const filters = new FilterBar(state);
const parts = [pane, filters, new List(state)];
const bulk = new Bulk(state, pane.seen);
const past = new Past(state);
const undo = byId<HTMLButtonElement>("undo");
let mustReload = false;
let announced = "";
const help = () => byId<HTMLDialogElement>("help").showModal();

function draw(): void {
  if (!state.listing) return;
  const { waiting, gone } = state.listing;
  byId("desk").hidden = false;
  byId("empty").hidden = waiting > 0;
  undo.disabled = !state.done.length;
  document.title = `${waiting ? `(${waiting}) ` : ""}Inbox · mykg`;
  for (const part of [...parts, bulk]) part.draw();
  announce(state.filters.kind === "gone" ? 0 : gone);
}

/** What an edit of a note has changed would be easy to miss in the list. */
function announce(gone: number): void {
  if (state.news && !state.keys.includes(state.news.step)) state.news = undefined;
  const { news } = state;
  if (announced === JSON.stringify([news, gone])) return;
  announced = JSON.stringify([news, gone]);
  const show = () => {
    state.news = undefined;
    if (news) state.go(news.step);
  };
  const lost = `Your notes no longer say ${counted(gone, "thing")} that you accepted. `;
  fill(
    byId("news"),
    news && h("p", {}, `${news.words} `, button("Show", show)),
    gone > 0 &&
      h(
        "p",
        {},
        lost,
        button("Keep or drop", () => state.filter({ kind: "gone" })),
      ),
  );
}

function say(message: string, isWarning = false): void {
  Object.assign(byId("said"), { textContent: message, className: isWarning ? "warn" : "" });
}

/** A refusal is said once. That the server is out of reach stays up until it is not. */
function trouble(error?: Error): void {
  const status = error instanceof ApiError ? error.status : -1;
  if (error && state.listing && status !== 0 && status !== 403) say(error.message, true);
  else if (!mustReload) {
    mustReload = status === 403;
    Object.assign(byId("trouble"), { hidden: !error, textContent: error?.message ?? "" });
  }
}

function only(facet: "type" | "source"): void {
  const card = state.loaded && claimsOf(state.loaded)[0]?.card;
  const value = facet === "type" ? card?.type : card?.sources[0];
  state.filter({ ...state.filters, [facet]: state.filters[facet] ? "" : value });
}

function clear(): void {
  if (state.selected.size) state.selected.clear();
  else if (Object.values(state.filters).some(Boolean)) state.filter({});
  draw();
}

const next = () => state.move(1);
const previous = () => state.move(-1);
const MOVES: Record<string, () => void> = {
  s: next,
  j: next,
  ArrowDown: next,
  ArrowRight: next,
  k: previous,
  ArrowUp: previous,
  ArrowLeft: previous,
  PageDown: () => pane.scroll(1),
  PageUp: () => pane.scroll(-1),
};
const ACTS: Record<string, () => void> = {
  a: () => pane.give("accept"),
  r: () => pane.give("reject"),
  c: () => pane.give("done"),
  u: () => pane.tie("SUPERSEDES"),
  w: () => pane.tie("ANSWERS"),
  m: () => pane.merge(),
  e: () => pane.edit(),
  ...Object.fromEntries([..."123456789"].map((digit) => [digit, () => pane.toggle(+digit)])),
  A: () => bulk.ask("accept"),
  R: () => bulk.ask("reject"),
  h: () => past.open(),
  b: () => state.undo(),
  x: () => {
    if (state.current) state.select(state.current);
    next();
  },
  t: () => only("type"),
  f: () => only("source"),
  "/": () => filters.search.select(),
  "?": help,
  Escape: clear,
};

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (document.querySelector("dialog[open]") || event.altKey || event.isComposing) return;
  const isCommand = event.ctrlKey || event.metaKey;
  let act = isCommand ? undefined : (MOVES[key] ?? ACTS[key]);
  if (isCommand && key === "z" && !event.shiftKey) act = ACTS.b;
  const isOnControl =
    target instanceof Element && target.matches("a, input, button:not([tabindex])");
  if (key === " " && !isOnControl) act = event.shiftKey ? MOVES.PageUp : MOVES.PageDown;
  if (target === filters.search) {
    act = ["Enter", "Escape", "ArrowDown"].includes(key) ? () => byId("card").focus() : undefined;
  } else if (target instanceof HTMLSelectElement) {
    act = ["Enter", "Escape"].includes(key) ? () => byId("card").focus() : undefined;
  }
  // Enter, held on a button, would press it again and again.
  if (act || (event.repeat && key === "Enter")) event.preventDefault();
  if (!event.repeat || key in MOVES) act?.();
});
undo.onclick = () => state.undo();
byId("helping").onclick = help;
byId("history").onclick = () => past.open();
addEventListener("beforeunload", (event) => {
  if (state.isSending) event.preventDefault();
});

async function watch(): Promise<void> {
  if (!document.hidden || !state.listing) await state.poll();
  setTimeout(watch, POLL);
}
state.start();
watch();
