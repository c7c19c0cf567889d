/** A modal dialog that makes one edit. It is no form, since a host's sandbox forbids submitting. */

import { button, type Child, fill, h } from "../dom";
import { type CanvasEdit, Conflict, messageOf } from "./backend";
import type { LivePage } from "./parts";

export interface Sheet {
  title: string;
  verb: string;
  content: Child[];
  /** Gets the focus, in place of the button. */
  first?: HTMLElement;
  isDangerous?: boolean;
  /** Called as it closes with its edit made, or by Cancel. Not on Esc, which may be a slip. */
  settled?(): void;
  /** Throws what is amiss. Gives nothing if there is nothing to do. */
  edit(): CanvasEdit | undefined;
  /** After a conflict and a reload: how things stand now. What was typed stays. */
  rebase(): Child[];
}

export function openDialog(live: LivePage, sheet: Sheet): void {
  const { root, stage } = live.viewer;
  let { version } = live.picture;
  const alert = h("div", { className: "alert", role: "alert" });
  const go = button(sheet.verb, submit);
  go.className = sheet.isDangerous ? "primary danger" : "primary";
  const close = () => {
    sheet.settled?.();
    dialog.close();
  };
  const cancel = button("Cancel", close);
  // A list of results closes when its box loses the focus, which would move these mid-click.
  const footer = h("footer", { onmousedown: (event) => event.preventDefault() }, cancel, go);
  const dialog: HTMLDialogElement = h(
    "dialog",
    { ariaLabel: sheet.title },
    h("h2", {}, sheet.title),
    ...sheet.content,
    alert,
    footer,
  );

  async function submit(): Promise<void> {
    if (go.disabled) return;
    const focused = document.activeElement;
    go.disabled = true;
    try {
      const edit = sheet.edit();
      if (edit) await live.editor.draw(edit, version);
      close();
    } catch (error) {
      const isConflict = error instanceof Conflict;
      const again = isConflict && button("Reload", reload);
      fill(alert, h("p", {}, messageOf(error)), again);
      go.disabled = isConflict;
      (again || (focused as HTMLElement)).focus();
    }
  }

  async function reload(): Promise<void> {
    await live.refresh();
    ({ version } = live.picture);
    fill(alert, ...sheet.rebase());
    go.disabled = false;
    go.focus();
  }

  dialog.onkeydown = (event) => {
    const { target, key, ctrlKey, metaKey } = event;
    if (key !== "Enter" || event.isComposing || event.defaultPrevented) return;
    if (!(ctrlKey || metaKey || target instanceof HTMLInputElement)) return;
    event.preventDefault();
    submit();
  };
  dialog.onclose = () => {
    dialog.remove();
    if (document.activeElement === document.body) stage.focus({ preventScroll: true });
  };
  root.append(dialog);
  dialog.showModal();
  (sheet.first ?? go).focus();
}
