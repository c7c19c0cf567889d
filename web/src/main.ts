/** Starts the viewer in a page that holds its own data. */

import { space } from "./api";
import { noteAt } from "./notes";
import { restoreTheme } from "./theme";
import { Viewer } from "./viewer";

const root = document.getElementById("viewer");
const data = document.getElementById("graph")?.textContent;

restoreTheme();
if (root && data) {
  // Only a page that is served names its space.
  const viewer = new Viewer(root, JSON.parse(data), space ? { noteAt } : {});
  const visit = () => {
    root.scrollIntoView();
    viewer.stage.focus({ preventScroll: true });
  };
  for (const link of document.querySelectorAll<HTMLElement>("a[data-node]")) {
    const node = viewer.graph.node(link.dataset.node ?? "");
    link.hidden = !node;
    link.onclick = (event) => {
      event.preventDefault();
      if (node) viewer.select(node);
      visit();
    };
  }
  if (location.hash.includes("=")) visit();
  root.dataset.ready = "true";
}
