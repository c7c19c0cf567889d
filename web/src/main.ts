/** Starts the viewer in a page that holds its own data. */

import { Viewer } from "./viewer";

const root = document.getElementById("viewer");
const data = document.getElementById("graph")?.textContent;

if (root && data) {
  const viewer = new Viewer(root, JSON.parse(data));
  for (const link of document.querySelectorAll<HTMLElement>("a[data-node]")) {
    const node = viewer.graph.node(link.dataset.node ?? "");
    link.hidden = !node;
    if (node) link.onclick = () => viewer.select(node);
  }
  root.dataset.ready = "true";
}
