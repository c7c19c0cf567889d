/** The toolbar and the keys. */

import type { Position } from "cytoscape";
import type { Canvas } from "./canvas";
import { button, h } from "./dom";
import type { Extras } from "./extras";
import type { Search } from "./search";
import { prefersDark, switchTheme } from "./theme";

/** What the toolbar and the keys use of the viewer. */
interface Controlled {
  readonly root: HTMLElement;
  readonly stage: HTMLElement;
  readonly canvas: Canvas;
  readonly search: Search;
  readonly extras: Extras;
  back(): void;
  step(way: Position): void;
  enter(): void;
}

const WAYS: Record<string, { x: number; y: number }> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

export function toolbar(viewer: Controlled): HTMLElement {
  const { root, canvas, search } = viewer;
  const { fullScreen = document.fullscreenEnabled && (() => switchFullScreen(root)) } =
    viewer.extras;
  const repaint = () => {
    switchTheme();
    canvas.restyle();
  };
  const commands: [key: string, face: string, name: string, run: () => void][] = [
    ["-", "−", "Zoom out", () => canvas.zoomBy(1 / 1.3)],
    ["+", "+", "Zoom in", () => canvas.zoomBy(1.3)],
    ["0", "Fit", "Fit", () => canvas.fit()],
    ["t", "◐", "Light or dark", repaint],
  ];
  if (fullScreen) commands.push(["f", "⤢", "Full screen", fullScreen]);
  const keys = new Map(commands.map(([key, , , run]) => [key, run]));
  keys.set("=", () => canvas.zoomBy(1.3)).set("/", () => search.input.select());
  keys.set("Escape", () => viewer.back());
  document.addEventListener("keydown", (event) => onKey(viewer, event, keys));
  prefersDark.addEventListener("change", () => canvas.restyle());
  // In a page that scrolls, the wheel zooms only once the canvas has been clicked.
  const leaveWheel = (event: WheelEvent) => {
    const scrolls = document.documentElement.scrollHeight > innerHeight || window !== parent;
    const isWanted = event.ctrlKey || document.fullscreenElement || viewer.stage.matches(":focus");
    if (scrolls && !isWanted) event.stopPropagation();
  };
  root.addEventListener("wheel", leaveWheel, { capture: true, passive: true });
  root.onfullscreenchange = () => requestAnimationFrame(() => canvas.fit());

  const buttons = commands.map(([, face, name, run]) => button(face, run, name));
  return h("div", { className: "toolbar" }, search.element, ...buttons);
}

function onKey(viewer: Controlled, event: KeyboardEvent, keys: Map<string, () => void>): void {
  const { target, key } = event;
  const { top, bottom } = viewer.root.getBoundingClientRect();
  if (event.ctrlKey || event.metaKey || event.altKey || top > innerHeight || bottom < 0) return;
  if (viewer.root.querySelector("dialog[open]")) return;
  if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
    if (key === "Escape") viewer.stage.focus();
    return;
  }
  const way = WAYS[key];
  if (target === viewer.stage && way) viewer.step(way);
  else if (target === viewer.stage && key === "Enter") viewer.enter();
  else if (keys.has(key)) keys.get(key)?.();
  else return;
  event.preventDefault();
}

function switchFullScreen(root: HTMLElement): void {
  const change = document.fullscreenElement
    ? document.exitFullscreen()
    : root.requestFullscreen?.();
  change?.catch(() => {}); // A frame may forbid it.
}
