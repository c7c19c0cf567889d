/** A viewer that follows the graph as it changes. */

import { Graph } from "../data";
import { button, fill, h } from "../dom";
import type { Extras } from "../extras";
import { Viewer } from "../viewer";
import { type Backend, messageOf, type Picture } from "./backend";
import { Editor, KEYS } from "./editor";
import { steadied } from "./groups";
import { Lists } from "./lists";
import { Notices } from "./notices";
import type { LivePage } from "./parts";

const isFiltered = (backend: Backend) => Object.values(backend.filters()).some((it) => it?.length);

/** Try until the first picture comes. Returns the way to stop. */
export function start(root: HTMLElement, backend: Backend, looks: Extras = {}) {
  let live: Live | undefined;
  let [isStopped, isInView, isBusy] = [false, true, false];
  const look = async () => {
    // In a frame that has no size yet, there is nothing to lay the graph out in.
    const isSeen = live ? isInView && !document.hidden : root.clientWidth > 0;
    if (isStopped || isBusy || !isSeen) return;
    isBusy = true;
    try {
      if (live) await live.refresh();
      else live = new Live(root, backend, (await backend.read()) as Picture, looks);
    } catch (error) {
      const all = isFiltered(backend) && button("Show all", () => backend.narrow(""));
      fill(root, h("p", { className: "waiting", role: "alert" }, messageOf(error), all));
    }
    isBusy = false;
  };
  const timer = setInterval(look, backend.pause);
  document.addEventListener("visibilitychange", look);
  // A long chat may hold many of these, most of them scrolled far away.
  new IntersectionObserver((entries) => {
    isInView = entries.at(-1)?.isIntersecting ?? true;
    look();
  }).observe(document.body);
  look();
  return {
    restyle: () => live?.viewer.canvas.restyle(),
    fit: () => live?.viewer.canvas.fit(),
    stop() {
      isStopped = true;
      clearInterval(timer);
    },
  };
}

class Live implements LivePage {
  readonly viewer: Viewer;
  readonly notices = new Notices(this);
  readonly editor = new Editor(this);
  private readonly lists = new Lists(this);
  private queue = Promise.resolve();
  private isPressed = false;

  constructor(
    root: HTMLElement,
    readonly backend: Backend,
    public picture: Picture,
    looks: Extras,
  ) {
    const { editor, lists } = this;
    this.viewer = new Viewer(root, picture.data, {
      ...looks,
      isBare: !picture.vocabulary.nodes,
      tabs: lists.tabs,
      keys: KEYS,
      ways: (words) => {
        const further = { text: "Search all of the memory", run: () => this.narrow(words) };
        const isPartial = this.picture.omitted > 0 || isFiltered(backend);
        return [...(isPartial ? [further] : []), ...(looks.ways?.(words) ?? [])];
      },
      nodeTools: (node) => editor.nodeTools(node),
      linkTools: (link) => editor.linkTools(link),
      onShow: (viewer) => lists.mark(viewer),
      showList: (viewer) => lists.show(viewer),
    });
    root.append(...this.notices.elements);
    this.notices.tell();
    editor.listen();
    for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"] as const) {
      addEventListener(type, ({ buttons }) => (this.isPressed = buttons === 1), true);
    }
    root.dataset.ready = "true";
  }

  /** One read at a time, so that an old picture never follows a newer one. */
  refresh(isAnew = false): Promise<void> {
    this.queue = this.queue.then(async () => {
      try {
        const picture = await this.backend.read(isAnew ? undefined : this.picture.version);
        if ("data" in picture) await this.take(picture, isAnew);
        this.notices.tell();
      } catch (error) {
        this.notices.tell(messageOf(error));
      }
    });
    return this.queue;
  }

  async narrow(query: string): Promise<void> {
    this.backend.narrow(query);
    await this.refresh(true);
    // Which opens its results, now that they are in the picture.
    if (query) this.viewer.search.input.focus();
  }

  private async take(picture: Picture, isAnew: boolean): Promise<void> {
    // Redrawing would drop the node that is being dragged, or the button that is being clicked.
    for (let waits = 0; this.isPressed && waits < 100; waits++) {
      await new Promise((done) => setTimeout(done, 50));
    }
    const { viewer } = this;
    if (!isAnew) this.lists.notice(viewer.graph, picture);
    this.picture = picture;
    if (isAnew) return viewer.replace(new Graph(picture.data));
    const steady = steadied(viewer.graph, picture.data);
    viewer.update(new Graph(steady ?? picture.data), !steady);
  }
}
