/** The live graph as an MCP App: its size, theme and life are up to the host. */

import { App } from "@modelcontextprotocol/ext-apps";
import { fill, h } from "../dom";
import { LAYOUTS } from "../place";
import { messageOf } from "./backend";
import { chatBackend, type Shown } from "./chat";
import { start } from "./live";

const page = document.documentElement;
const root = document.getElementById("viewer") ?? document.body;
const app = new App(
  { name: "mykg", version: "1" },
  { availableDisplayModes: ["inline", "fullscreen"] },
  { autoResize: false },
);
let shown: Shown = {};
let switchedAt = 0;
let live: ReturnType<typeof start> | undefined;

const isFull = () => app.getHostContext()?.displayMode === "fullscreen";
const say = (text: string) => fill(root, h("p", { className: "waiting" }, text));

function paint(): void {
  const isChosen = shown.theme === "dark" || shown.theme === "light";
  const theme = isChosen ? shown.theme : app.getHostContext()?.theme;
  if (theme) page.dataset.theme = theme;
  live?.restyle();
}

function resize(): void {
  const room: { height?: number; maxHeight?: number; width?: number; maxWidth?: number } =
    app.getHostContext()?.containerDimensions ?? {};
  const wanted = Math.min(Math.max(Number(shown.height) || 640, 300), 2000);
  const height = room.height ?? Math.min(wanted, room.maxHeight ?? wanted);
  document.body.style.height = isFull() ? "100dvh" : `${height}px`;
  if (!isFull()) app.sendSizeChanged({ height });
}

async function switchFullScreen(): Promise<void> {
  const { mode } = await app.requestDisplayMode({ mode: isFull() ? "inline" : "fullscreen" });
  switchedAt = Date.now();
  // Not every host sends its context again after this.
  Object.assign(app.getHostContext() ?? {}, { displayMode: mode });
  resize();
}

function begin(given: Shown): void {
  if (live) return;
  shown = given;
  const header = document.querySelector("header");
  if (header && shown.title) {
    fill(header, h("h1", { dir: "auto" }, shown.title));
    header.hidden = false;
  }
  paint();
  resize();
  const canFill = app.getHostContext()?.availableDisplayModes?.includes("fullscreen");
  live = start(root, chatBackend(app, shown), {
    isFramed: true,
    layout: LAYOUTS.find((name) => name === shown.layout),
    fullScreen: !!canFill && (() => switchFullScreen().catch(() => {})),
  });
}

app.ontoolinput = (input) => begin(input.arguments ?? {});
// In case a host sends no input for a call without arguments.
app.ontoolresult = () => begin({});
app.ontoolcancelled = () => {
  if (!live) say("This was cancelled.");
};
app.onhostcontextchanged = (changed) => {
  if (changed.theme) paint();
  if (changed.displayMode) switchedAt = Date.now();
  if (changed.displayMode || changed.containerDimensions) resize();
};
app.onteardown = () => {
  live?.stop();
  return {};
};
// The host resizes the frame in its own time. Only going to or from full screen refits the view.
new ResizeObserver(() => Date.now() - switchedAt < 1500 && live?.fit()).observe(root);
app.connect().then(paint, (error) => say(`The chat did not answer: ${messageOf(error)}`));
