/** The buttons and keys that begin an edit, and what follows one. */

import { isMention, type Link, type Node } from "../data";
import { button, type Child, h, spoken } from "../dom";
import { type CanvasEdit, Conflict, type Done, messageOf } from "./backend";
import { openDialog } from "./dialog";
import { onShiftDrag } from "./drag";
import type { LivePage } from "./parts";
import { claimSheet, deleteSheet, linkSheet, unlinkSheet } from "./sheets";

export const KEYS = " To edit: n adds, e edits, l or Shift-drag links, Delete removes.";

export class Editor {
  private readonly undoing = button("↶", () => this.undo(), "Undo the last edit");

  constructor(private readonly live: LivePage) {}

  readonly add = () => openDialog(this.live, claimSheet(this.live));
  readonly edit = (node: Node) => openDialog(this.live, claimSheet(this.live, node));
  readonly link = (src?: Node, dst?: Node) => openDialog(this.live, linkSheet(this.live, src, dst));
  readonly delete = (node: Node) => openDialog(this.live, deleteSheet(this.live, node));
  readonly unlink = (link: Link) => openDialog(this.live, unlinkSheet(this.live, link));

  listen(): void {
    const { viewer, backend } = this.live;
    const add = Object.assign(button("Add", this.add), { className: "primary" });
    const link = button("Link", () => this.link(this.claim()));
    viewer.search.element.after(add, link, ...(backend.undo ? [this.undoing] : []));
    this.showUndo();
    onShiftDrag(viewer, this.link);
    document.addEventListener("keydown", (event) => this.onKey(event));
  }

  nodeTools(node: Node): Child {
    if (node.type === "source") return false;
    return tools(
      button("Edit", () => this.edit(node)),
      button("Link to…", () => this.link(node)),
      button("Delete", () => this.delete(node)),
    );
  }

  linkTools(link: Link): Child {
    return !isMention(link) && tools(button("Unlink", () => this.unlink(link)));
  }

  /** Throws if it was not done. `version` is of the picture on which it was begun. */
  async draw(edit: CanvasEdit, version: number): Promise<void> {
    const done = await this.live.backend.draw({ ...edit, version });
    // Not awaited: a large graph takes a moment to come, and the edit is safe already.
    this.follow(edit, done);
  }

  /** An edit that needs no dialog. */
  async atOnce(edit: CanvasEdit): Promise<void> {
    const { live } = this;
    try {
      await this.draw(edit, live.picture.version);
    } catch (error) {
      const reload = error instanceof Conflict && button("Reload", () => live.refresh());
      live.notices.toast(messageOf(error), reload, "fault");
    }
  }

  private async follow({ action, id: subject, type = "" }: CanvasEdit, done: Done): Promise<void> {
    const { live } = this;
    const { id, proposed } = done;
    const said = done.summary.replace(`” ${type} “`, () => `” ${spoken(type)} “`);
    const summary = action === "unlink" && !proposed ? "Removed the link." : said;
    const back = done.canUndo && button("Undo", () => this.undo());
    const { nodes, focus } = live.picture.data;
    this.showUndo();
    live.notices.toast(summary, back, proposed ? "proposed" : "");
    // What was drawn around a claim cannot be drawn without it.
    const wasCentre = action === "delete" && !proposed && nodes[focus ?? -1]?.id === subject;
    await (wasCentre ? live.narrow("") : live.refresh());
    // An edit too, since in another program's file a new name is a new id.
    if (proposed || (action !== "add" && action !== "edit")) return;
    const node = live.viewer.graph.node(id ?? "");
    if (!node) live.notices.toast(`${summary} It is outside what is shown.`, back);
    else if (node !== live.viewer.selected) live.viewer.select(node);
  }

  private async undo(): Promise<void> {
    const { backend, notices } = this.live;
    if (!backend.undo?.count()) return notices.toast("This tab has no edit to undo.");
    await backend.undo.last().then(
      (summary) => notices.toast(`Undone: ${summary}`),
      (error) => notices.toast(messageOf(error), false, "fault"),
    );
    this.showUndo();
    await this.live.refresh();
  }

  /** Not `disabled`, which would drop the focus. */
  private showUndo(): void {
    this.undoing.ariaDisabled = String(!this.live.backend.undo?.count());
  }

  private claim(): Node | undefined {
    const { selected } = this.live.viewer;
    return selected?.type === "source" ? undefined : selected;
  }

  private onKey(event: KeyboardEvent): void {
    const { root, search, link } = this.live.viewer;
    const { key, ctrlKey, metaKey, altKey } = event;
    const claim = this.claim();
    const isRemoval = key === "Delete" || key === "Backspace";
    if (root.querySelector("dialog[open]")) return;
    if ((ctrlKey || metaKey) && key === "f") {
      search.input.focus();
      search.input.select();
    } else if (altKey || root.querySelector(":is(input, select):focus")) return;
    else if ((ctrlKey || metaKey) && key === "z" && this.live.backend.undo) this.undo();
    else if (ctrlKey || metaKey) return;
    else if (key === "n") this.add();
    else if (key === "l") this.link(claim);
    else if (key === "e" && claim) this.edit(claim);
    else if (isRemoval && claim) this.delete(claim);
    else if (isRemoval && link && !isMention(link)) this.unlink(link);
    else return;
    event.preventDefault();
  }
}

const tools = (...buttons: Element[]) => h("p", { className: "tools" }, ...buttons);
