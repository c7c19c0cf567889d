/** Starts the viewer in a page that holds its own data. */

import { Viewer } from "./viewer";

const root = document.getElementById("viewer");
const data = document.getElementById("graph")?.textContent;

if (root && data) {
  const viewer = new Viewer(root, JSON.parse(data));
  for (const link of document.querySelectorAll<HTMLElement>("a[data-node]")) {
    link.hidden = false;
    link.onclick = () => viewer.selectId(link.dataset.node ?? "");
  }
  root.dataset.ready = "true";
}
