/** The inbox page: its parts, and its keys. */

import { ApiError } from "./api";
import { Bulk } from "./inbox-bulk";
import { FilterBar } from "./inbox-filters";
import { List } from "./inbox-list";
import { byId, CardPane } from "./inbox-pane";
import { InboxState } from "./inbox-state";

const POLL = 1500;

const state: InboxState = new InboxState({ draw, say, trouble, surprise: () => pane.surprise() });
const pane = new CardPane(state, say);
const filters = new FilterBar(state);
const parts = [pane, filters, new List(state)];
const bulk = new Bulk(state, pane.seen);
const undo = byId<HTMLButtonElement>("undo");
let mustReload = false;
const help = () => byId<HTMLDialogElement>("help").showModal();

function draw(): void {
  if (!state.listing) return;
  const { waiting } = state.listing;
  byId("desk").hidden = false;
  byId("empty").hidden = waiting > 0;
  undo.disabled = !state.done.length;
  document.title = `${waiting ? `(${waiting}) ` : ""}Inbox · mykg`;
  for (const part of [...parts, bulk]) part.draw();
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
  const card = state.loaded?.card;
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
};
const ACTS: Record<string, () => void> = {
  a: () => pane.give(true),
  r: () => pane.give(false),
  u: () => pane.give(true, "u"),
  w: () => pane.give(true, "w"),
  A: () => bulk.ask(true),
  R: () => bulk.ask(false),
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
  if (target === filters.search) {
    act = ["Enter", "Escape", "ArrowDown"].includes(key) ? () => byId("card").focus() : undefined;
  } else if (target instanceof HTMLSelectElement) {
    act = key === "Escape" ? () => byId("card").focus() : undefined;
  }
  // Enter, held on a button, would press it again and again.
  if (act || (event.repeat && key === "Enter")) event.preventDefault();
  if (!event.repeat || key in MOVES) act?.();
});
undo.onclick = () => state.undo();
byId("helping").onclick = help;
addEventListener("beforeunload", (event) => {
  if (state.isSending) event.preventDefault();
});

async function watch(): Promise<void> {
  if (!document.hidden || !state.listing) await state.poll();
  setTimeout(watch, POLL);
}
state.filter({});
watch();
