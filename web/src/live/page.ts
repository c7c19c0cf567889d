/** The live graph of `mykg serve`, where edits are the owner's. */

import { type ApiError, addressOf, get, post, space } from "../api";
import type { Extras } from "../extras";
import { noteAt } from "../notes";
import { ofTab } from "../storage";
import { restoreTheme } from "../theme";
import { type Backend, Conflict, type Picture } from "./backend";
import { start } from "./live";

interface Curated {
  change: string | null;
  ids: string[];
  summary: string;
  remarks: string[];
}

const given = () => new URLSearchParams(location.search);
/** Changes when a note is saved, which can move or remove a quote with no change to the graph. */
let notes = "";

/** The edits that this tab has made, the latest last. */
const edits = {
  get: () => ofTab.get<{ change: string; summary: string }[]>(`edits ${space}`) ?? [],
  set: (all: object[]) => ofTab.set(`edits ${space}`, all.slice(-100)),
};
let undoing: Promise<unknown> = Promise.resolve();
let filtering = location.search;

async function undoLast(): Promise<string> {
  const last = edits.get().at(-1);
  if (!last) return "nothing";
  const drop = () => edits.set(edits.get().filter(({ change }) => change !== last.change));
  await post("/api/canvas/undo", { change: last.change }).catch((error) => {
    // One that is refused, as when it is undone already, must not bar the way to those before it.
    if (![0, 401, 403].includes(error.status)) drop();
    throw error;
  });
  drop();
  return last.summary;
}

const backend: Backend = {
  pause: 2000,
  isOwner: true,
  filters: () => ({
    query: given().get("query") ?? "",
    types: given().getAll("type").filter(Boolean),
    around: given().get("around") ?? "",
  }),
  narrow(query) {
    history.pushState(null, "", addressOf("/graph", { query }));
    filtering = location.search;
  },
  async read(known) {
    const { query, types, around } = this.filters();
    const depth = given().get("depth") ?? "";
    const asked = { known, notes, query, around, depth, type: types?.join(",") };
    const picture = await get<Picture & { notes?: string }>("/api/canvas", asked);
    notes = picture.notes ?? notes;
    return picture;
  },
  async draw(edit) {
    const done = await post<Curated>("/api/canvas", edit).catch((error: ApiError) => {
      if (error.status === 409) throw new Conflict(error.message);
      throw error.status ? error : new Error(`${error.message} This may have been saved even so.`);
    });
    const { change, ids, summary, remarks } = done;
    if (change) edits.set([...edits.get(), { change, summary }]);
    return { summary: [summary, ...remarks].join(" "), id: ids[0], canUndo: !!change };
  },
  undo: {
    count: () => edits.get().length,
    // One at a time, however fast the key is pressed.
    last() {
      const turn = undoing.then(undoLast, undoLast);
      undoing = turn;
      return turn;
    },
  },
};

const extras: Extras = {
  ways: (q) => [{ text: "Ask your notes", run: () => location.assign(addressOf("/", { q })) }],
  noteAt,
};

// Other filters call for another picture, which the viewer cannot step back to by itself.
addEventListener("popstate", () => location.search !== filtering && location.reload());
restoreTheme();
const root = document.getElementById("viewer");
if (root) start(root, backend, extras);
